//! The Streamable HTTP transport, without sessions.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::response::Response;
use bardo_tools::Caller;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::Mcp;

/// What stands behind `/mcp`.
pub(crate) struct McpEndpoint {
    mcp: Mcp,
    service: StreamableHttpService<Mcp, NeverSessionManager>,
}

impl McpEndpoint {
    pub(crate) fn new(mcp: Mcp) -> Self {
        // The gate has checked the host, the origin and the size, as it does for every route.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let handler = mcp.clone();
        let service =
            StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        Self { mcp, service }
    }

    /// Answers a request that has passed the gate.
    pub(crate) async fn answer(&self, caller: Caller, mut head: Parts, body: Bytes) -> Response {
        head.extensions.insert(self.mcp.admit(caller));
        self.service.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new)
    }
}
