//! What the topics share.

use std::ops::Deref;

use bardo_tools::runtime::{Chain, View};
use bardo_tools::{Settings, ToolDef, ToolRegistry};
use bardo_tools_testkit::{Devnet, Proxy, devnet};
use tempfile::TempDir;

/// The product's tools, without those that this binary defines as fixtures.
pub(crate) fn shipped_tools() -> Vec<&'static ToolDef> {
    let mut tools = bardo_tools::catalog::linked_tools().unwrap();
    tools.retain(|tool| !tool.module.starts_with(env!("CARGO_CRATE_NAME")));
    tools
}

/// A registry with a home folder of its own.
pub(crate) struct Golem {
    registry: ToolRegistry,
    pub(crate) settings: Settings,
    _home: TempDir,
}

impl Golem {
    /// It reaches only the chains that the settings name.
    pub(crate) fn new(mut settings: Settings) -> bardo_tools::Result<Self> {
        let home = TempDir::new().unwrap();
        (settings.home, settings.public_endpoints) = (Some(home.path().to_owned()), false);
        Ok(Self { registry: ToolRegistry::from_settings(settings.clone())?, settings, _home: home })
    }

    pub(crate) fn from_toml(text: &str) -> bardo_tools::Result<Self> {
        Self::new(Settings::from_toml(text)?)
    }

    /// Its only chain.
    pub(crate) fn chain(&self) -> &Chain {
        self.chains().get(None).unwrap()
    }

    /// That chain's head, which later calls read too.
    pub(crate) async fn head(&self) -> View {
        self.chain().current_view().await.unwrap()
    }
}

impl Deref for Golem {
    type Target = ToolRegistry;

    fn deref(&self) -> &ToolRegistry {
        &self.registry
    }
}

/// A devnet behind a proxy.
pub(crate) struct Stage {
    pub(crate) devnet: Devnet,
    pub(crate) proxy: Proxy,
}

impl Stage {
    pub(crate) async fn start() -> Self {
        let devnet = devnet().await;
        Self { proxy: Proxy::start(devnet.rpc_url()).await, devnet }
    }

    /// A Golem with empty caches that reaches the chain through the proxy.
    pub(crate) fn golem(&self) -> Golem {
        self.golem_with(|_| {})
    }

    pub(crate) fn golem_with(&self, edit: impl FnOnce(&mut Settings)) -> Golem {
        let mut settings = Settings::from_toml(&self.devnet.config_toml(self.proxy.url())).unwrap();
        edit(&mut settings);
        Golem::new(settings).unwrap()
    }
}
