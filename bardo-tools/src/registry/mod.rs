//! The one door to the tools. Every interface calls it, and none holds tool logic.

mod builder;
mod guard;
mod selection;

use std::sync::Arc;
use std::time::{Duration, Instant};

use alloy_primitives::Address;
use bardo_tools_core::{Code, Outcome, Output, Result, ToolContext, ToolDef};
use bardo_tools_runtime::{Chains, Metrics, Networks};
use serde_json::Value;

pub use self::builder::RegistryBuilder;
use self::selection::Selection;
use crate::{Caller, Profile, Settings, Skill, ToolConfig};

/// One call of a tool.
#[derive(Debug)]
pub struct Call<'a> {
    /// The tool's name, in any letter case.
    pub tool: &'a str,
    /// Its arguments: a JSON object, or `null` for none.
    pub arguments: Value,
    /// Makes a write happen once: the same caller with the same key gets the first outcome.
    pub idempotency_key: Option<&'a str>,
}

impl<'a> Call<'a> {
    /// A call with no idempotency key.
    pub fn new(tool: &'a str, arguments: Value) -> Self {
        Self { tool, arguments, idempotency_key: None }
    }
}

/// The tools of one profile, with the chains and the wallet that they use. Cheap to clone.
#[derive(Clone, Debug)]
pub struct ToolRegistry(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    selection: Selection,
    timeout: Duration,
    local: Caller,
    owner_context: ToolContext,
    outsider_context: ToolContext,
    networks: Networks,
    metrics: Arc<Metrics>,
}

impl ToolRegistry {
    /// The registry for a Golem's choices, with the rest from `golem.toml` and the environment.
    /// Dials nothing.
    pub fn from_config(config: ToolConfig<'_>) -> Result<Self> {
        let builder = RegistryBuilder::from(Settings::load()?);
        builder.profile(config.profile).custody(config.custody).safety(config.safety).build()
    }

    /// The registry that these settings describe. Dials nothing.
    pub fn from_settings(settings: Settings) -> Result<Self> {
        RegistryBuilder::from(settings).build()
    }

    /// Starts from the defaults, and reads no file or variable.
    pub fn builder() -> RegistryBuilder {
        Settings::default().into()
    }

    /// Calls a tool as the registry's own program.
    pub async fn call(&self, name: &str, params: Value) -> Result<Value> {
        self.invoke(&self.0.local, Call::new(name, params)).await?.to_value()
    }

    /// Calls a tool for `caller`. A panic or a timeout in the tool fails this call alone.
    pub async fn invoke(&self, caller: &Caller, call: Call<'_>) -> Result<Output> {
        let loaded = self.0.selection.get(call.tool)?;
        let start = Instant::now();
        let result = self.run(caller, loaded.def, call.arguments).await;
        loaded.meter(&self.0.metrics).record(result.is_ok(), start.elapsed());
        result
    }

    async fn run(&self, caller: &Caller, tool: &ToolDef, arguments: Value) -> Result<Output> {
        caller.may_call(tool)?;
        let ctx =
            if caller.is_outsider() { &self.0.outsider_context } else { &self.0.owner_context };
        match guard::run(tool, ctx, arguments, self.0.timeout).await? {
            Outcome::Value(output) => Ok(output),
            Outcome::Plan(_) => Err(Code::INTERNAL.error("This registry has no write pipeline.")),
        }
    }

    /// A loaded tool. The error says whether the name is unknown or outside the profile.
    pub fn tool(&self, name: &str) -> Result<&'static ToolDef> {
        Ok(self.0.selection.get(name)?.def)
    }

    /// The loaded tools, sorted by name.
    pub fn tools(&self) -> impl ExactSizeIterator<Item = &'static ToolDef> {
        self.0.selection.tools()
    }

    /// The Agent Card skills that the loaded tools amount to.
    pub fn skills(&self) -> Vec<Skill> {
        Skill::of_tools(self.tools())
    }

    /// The parts of the profile.
    pub fn profiles(&self) -> &[&'static Profile] {
        &self.0.selection.profiles
    }

    /// The chains that it serves.
    pub fn chains(&self) -> &Chains {
        self.0.networks.chains()
    }

    /// The account that writes act for, if there is one.
    pub fn wallet(&self) -> Option<Address> {
        self.0.owner_context.wallet().ok()
    }

    /// A context for calling a tool's function directly, with typed arguments.
    pub fn context(&self) -> &ToolContext {
        &self.0.owner_context
    }

    /// What it has counted and timed.
    pub fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }
}
