//! Serves the Bardo Tools catalog to other agents over A2A and MCP.
//!
//! The server holds no tool logic and no access rules: it establishes who is calling, and hands
//! the call to a [`ToolRegistry`](bardo_tools::ToolRegistry). It serves every tool that is linked
//! into the program, so a crate with tools of its own needs only this:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     bardo_a2a::run()
//! }
//! ```
//!
//! To serve a registry from inside another program, use [`Server`].

pub mod agent;
mod auth;
mod card;
mod cli;
mod http;
mod logging;
mod mcp;
mod model;
mod page;
mod pay;
mod registration;
mod response;
mod rpc;
mod server;
mod settings;
mod task;
mod tool_agent;
mod wire;

pub use crate::cli::run;
pub use crate::server::Server;
pub use crate::settings::{
    AuthSettings, ClassPrices, Limits, OAuthSettings, ServerSettings, SiweSettings, TlsFiles,
    X402Settings,
};
