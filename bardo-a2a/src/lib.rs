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
mod page;
mod pay;
mod registration;
mod rpc;
mod server;
mod settings;
mod task;
mod wire;

pub use crate::auth::{AuthSettings, OAuthSettings, SiweSettings};
pub use crate::cli::run;
pub use crate::pay::{ClassPrices, X402Settings};
pub use crate::server::Server;
pub use crate::settings::{Limits, ServerSettings, TlsFiles};
