//! The transport on standard streams, for the program that started this one.

use std::io;

use bardo_tools::{Caller, Code, Result, ToolRegistry};
use futures_util::future::BoxFuture;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};
use tokio::io::{Stdin, Stdout, stdin, stdout};

use super::Mcp;
use crate::ServerSettings;
use crate::server::drain;

const NO_HANDSHAKE: Code = Code::new("VALIDATION_MCP_HANDSHAKE");

/// Serves until the input ends or `stop` resolves, then finishes what it has begun.
pub(crate) async fn serve_stdio(
    registry: ToolRegistry,
    caller: Caller,
    settings: &ServerSettings,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<()> {
    registry.recover().await?;
    let mcp = Mcp::new(registry.clone(), None, settings);
    let lines = AsyncRwTransport::new(stdin(), stdout())
        .with_max_line_length(settings.limits.body_bytes.get() as usize);
    let streams = Streams { lines, mcp: mcp.clone(), caller, stop: Some(Box::pin(stop)) };
    let served =
        match mcp.serve(streams).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| {
                Code::INTERNAL.error(format!("The MCP service stopped: {error}."))
            }),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            // The cause would quote the message, arguments and all.
            Err(_) => Err(NO_HANDSHAKE.error("The client did not begin with a valid MCP request.")),
        };
    drain(&registry).await;
    served
}

/// Gives each request its caller, and holds back the end of the input until all are answered. Once
/// rmcp sees that end, it waits for less time than a commit can take.
struct Streams {
    lines: AsyncRwTransport<RoleServer, Stdin, Stdout>,
    mcp: Mcp,
    caller: Caller,
    /// Gone once no more is to be read.
    stop: Option<BoxFuture<'static, ()>>,
}

impl Transport<RoleServer> for Streams {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.lines.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if let Some(stop) = &mut self.stop {
            tokio::select! {
                message = self.lines.receive() => if let Some(mut message) = message {
                    if let ClientJsonRpcMessage::Request(sent) = &mut message {
                        sent.request.extensions_mut().insert(self.mcp.admit(self.caller.clone()));
                    }
                    return Some(message);
                },
                () = stop => {}
            }
            self.stop = None;
        }
        self.mcp.close().await;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.lines.close().await
    }
}
