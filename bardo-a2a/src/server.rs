//! Puts the parts together, and takes them apart in an order that loses no write.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bardo_tools::{Result, ToolRegistry};
use secrecy::SecretString;
use tokio::time::timeout;

use crate::ServerSettings;
use crate::agent::{Agent, ToolAgent};
use crate::auth::Auth;
use crate::card::Cards;
use crate::http::{App, Gate, Listener};
use crate::rpc::Endpoint;
use crate::task::{Tasks, Webhooks};

/// How long clients get to collect their last replies, once every task has ended.
const FAREWELL: Duration = Duration::from_secs(5);

/// A server that holds its port, and is ready to serve.
///
/// ```no_run
/// # use bardo_a2a::{Server, ServerSettings};
/// # async fn golem(registry: bardo_tools::ToolRegistry) -> bardo_tools::Result<()> {
/// let server = Server::bind(registry, ServerSettings::default()).await?;
/// println!("Serving at {}", server.url());
/// server.serve(std::future::pending()).await;
/// # Ok(())
/// # }
/// ```
pub struct Server {
    listener: Listener,
    app: App,
    tasks: Arc<Tasks>,
    origin: String,
    made_key: Option<SecretString>,
}

impl Server {
    /// Checks the settings and takes the port.
    pub async fn bind(registry: ToolRegistry, settings: ServerSettings) -> Result<Self> {
        Self::bind_agent(ToolAgent::new(registry.clone()), registry, settings).await
    }

    /// The same, with messages answered by `agent` in place of the registry's tools.
    pub async fn bind_agent(
        agent: impl Agent,
        registry: ToolRegistry,
        settings: ServerSettings,
    ) -> Result<Self> {
        settings.check()?;
        let listener = Listener::bind(&settings).await?;
        let origin = settings.origin(listener.address());
        let (auth, made_key) = Auth::new(settings.auth.clone(), &registry, &origin).await?;
        let cards = Arc::new(Cards::new(&registry, &origin, auth.schemes(), &settings)?);
        let tasks = Arc::new(Tasks::new(agent, Webhooks::new(&settings.private_webhooks)));
        let endpoint = Endpoint::new(Arc::clone(&tasks), Arc::clone(&cards));
        let app = App::new(Gate::new(auth, &settings), endpoint, cards, registry);
        Ok(Self { listener, app, tasks, origin, made_key })
    }

    /// Where callers reach it, with no slash at the end.
    pub fn url(&self) -> &str {
        &self.origin
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// The key that it made because no credential was configured.
    pub fn made_key(&self) -> Option<&SecretString> {
        self.made_key.as_ref()
    }

    /// Serves until `stop` resolves, then takes no more work and finishes what it has begun.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        tracing::info!(url = self.origin, address = %self.address(), "serving");
        let connections = self.listener.accept(self.app, stop).await;
        tracing::info!("finishing the running tasks");
        let closed = tokio::spawn(connections.shutdown());
        self.tasks.close().await;
        timeout(FAREWELL, closed).await.ok();
        tracing::info!("stopped");
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("url", &self.origin).finish_non_exhaustive()
    }
}
