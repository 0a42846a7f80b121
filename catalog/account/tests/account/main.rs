//! The chain and token tools, against the devnet's own answers.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

extern crate bardo_tools_core as bardo_tools;

mod calls;
mod chain;
mod logs;

// The linker keeps the tools only if something names their crate.
use bardo_tools_account as _;
