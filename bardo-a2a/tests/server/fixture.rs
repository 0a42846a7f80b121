//! A server in the test's own process, with tools whose pace the test controls.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bardo_a2a::{Server, ServerSettings};
use bardo_tools::config::Environment;
use bardo_tools::prelude::*;
use bardo_tools::{RegistryBuilder, Settings, Update, Value};
use bardo_tools_testkit::until;
use tempfile::TempDir;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::JoinHandle;

use crate::client::Client;

pub(crate) const KEY: &str = "the-key-of-the-tests";

/// Holds tools back until the test lets them through.
#[derive(Debug)]
pub(crate) struct Turnstile {
    passes: Semaphore,
    /// One reference for each tool that is waiting, besides this one.
    waiting: Arc<()>,
    passed: AtomicU32,
}

impl Turnstile {
    async fn pass(&self) -> u32 {
        let _waiting = Arc::clone(&self.waiting);
        self.passes.acquire().await.unwrap().forget();
        self.passed.fetch_add(1, Ordering::SeqCst) + 1
    }

    pub(crate) fn let_one_through(&self) {
        self.passes.add_permits(1);
    }

    pub(crate) async fn until_waiting(&self, count: usize) {
        until(async || (Arc::strong_count(&self.waiting) == count + 1).then_some(())).await;
    }
}

/// Give back a value.
#[tool(category = Testnet, write = false)]
async fn test_echo(
    _ctx: &ToolContext,
    /// Any value.
    value: Value,
) -> Result<Value> {
    Ok(value)
}

/// Wait for the turnstile, as a read.
#[tool(category = Testnet, write = false, timeout = 600)]
async fn test_slow_read(ctx: &ToolContext) -> Result<u32> {
    Ok(ctx.service::<Turnstile>()?.pass().await)
}

/// Wait for the turnstile, as a write.
#[tool(category = Testnet, write = local, timeout = 600)]
async fn test_slow_write(
    ctx: &ToolContext,
    /// Tells calls apart.
    label: Option<String>,
) -> Result<u32> {
    drop(label);
    Ok(ctx.service::<Turnstile>()?.pass().await)
}

/// Report each pass of the turnstile.
#[tool(category = Streaming, write = false)]
async fn test_slow_stream(ctx: &ToolContext) -> Result<Subscription<u32>> {
    let passes = futures_util::stream::unfold(ctx.clone(), |ctx| async move {
        let data = ctx.service::<Turnstile>().ok()?.pass().await;
        Some((Update::Event { block: 0, data }, ctx))
    });
    Ok(Subscription::new("none".into(), 0, passes))
}

/// Panic.
#[tool(category = Testnet, write = false)]
async fn test_panic(_ctx: &ToolContext) -> Result<u32> {
    panic!("as the test asked")
}

pub(crate) struct Fixture {
    client: Client,
    pub(crate) turnstile: Arc<Turnstile>,
    pub(crate) home: Arc<TempDir>,
    stop: Option<oneshot::Sender<()>>,
    serving: JoinHandle<()>,
}

impl Fixture {
    /// With no chain, unless `config`, a piece of `golem.toml`, has one.
    pub(crate) async fn start(config: &str) -> Self {
        Self::start_in(Arc::new(tempfile::tempdir().unwrap()), config).await
    }

    pub(crate) async fn start_in(home: Arc<TempDir>, config: &str) -> Self {
        let file = home.path().join("golem.toml");
        std::fs::write(&file, format!("public_endpoints = false\n{config}")).unwrap();
        let variables = [
            ("BARDO_HOME", home.path().to_str().unwrap()),
            ("BARDO_AUTH_TOKEN", KEY),
            ("BARDO_PROFILE", "development"),
        ];
        let environment = Environment::from_iter(variables);
        let settings = Settings::load_from(Some(&file), &environment).unwrap();
        let server =
            ServerSettings { port: 0, ..ServerSettings::load(&settings, &environment).unwrap() };
        let (waiting, passed) = Default::default();
        let turnstile = Arc::new(Turnstile { passes: Semaphore::new(0), waiting, passed });
        let registry = RegistryBuilder::from(settings).service(Arc::clone(&turnstile)).build();
        let server = Server::bind(registry.unwrap(), server).await.unwrap();
        let client = Client::new(&format!("http://{}", server.address()), KEY);
        let (stop, stopped) = oneshot::channel();
        let serving = tokio::spawn(server.serve(async { _ = stopped.await }));
        Self { client, turnstile, home, stop: Some(stop), serving }
    }

    pub(crate) fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub(crate) fn begin_to_stop(&mut self) {
        self.stop = None;
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.serving.is_finished()
    }
}

impl Deref for Fixture {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
