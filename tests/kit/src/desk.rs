//! A family's tools, called with JSON as a model calls them.

use bardo_tools_core::prelude::U256;
use bardo_tools_core::{ALL_TOOL_DEFS, Error, Result, ToolContext};
use serde_json::Value;

use crate::{Devnet, Proxy};

/// A devnet of a test's own, and a context that reaches it through a proxy.
#[derive(Debug)]
pub struct Desk {
    /// The chain.
    pub devnet: Devnet,
    /// What stands between the tools and the chain.
    pub proxy: Proxy,
}

impl Desk {
    /// Starts both.
    pub async fn open() -> Self {
        let devnet = crate::devnet().await;
        Self { proxy: Proxy::start(devnet.rpc_url()).await, devnet }
    }

    /// A new context, which has read nothing and so sees the latest block.
    pub fn context(&self) -> ToolContext {
        crate::context(&self.devnet, self.proxy.url())
    }

    /// The result of a linked read tool, in a new context.
    pub async fn read(&self, tool: &str, arguments: Value) -> Value {
        call(&self.context(), tool, arguments)
            .await
            .unwrap_or_else(|error| panic!("{tool}: {error}"))
    }

    /// The error of one that must fail.
    pub async fn refusal(&self, tool: &str, arguments: Value) -> Error {
        call(&self.context(), tool, arguments).await.expect_err("the call is refused")
    }
}

/// Calls a read tool that is linked into this binary.
pub async fn call(ctx: &ToolContext, tool: &str, arguments: Value) -> Result<Value> {
    let tool = ALL_TOOL_DEFS.iter().find(|linked| linked.name == tool).expect("a linked tool");
    tool.start(ctx, arguments)?.await?.into_output()?.to_value()
}

/// A JSON number, a decimal string, or an amount in whole tokens, as a float.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    let text = value.get("value").unwrap_or(value).as_str();
    value.as_f64().or_else(|| text?.parse().ok()).unwrap_or_else(|| panic!("{value} is no number"))
}

/// An amount in a result, in the token's smallest unit.
#[track_caller]
pub fn raw(amount: &Value) -> U256 {
    let units = amount["raw"].as_str().and_then(|raw| raw.parse().ok());
    units.unwrap_or_else(|| panic!("{amount} is no amount"))
}

/// Asserts that a value is a [`number`] within a fraction of the expected one.
#[track_caller]
pub fn assert_near(value: &Value, expected: f64, fraction: f64) {
    let error = (number(value) - expected).abs();
    assert!(error <= expected.abs() * fraction, "{value} is not within {fraction} of {expected}");
}
