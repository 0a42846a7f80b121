//! The intelligence tools, on histories of real swaps in Uniswap's own contracts on the devnet.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

extern crate bardo_tools_core as bardo_tools;

mod flow;
mod markets;
mod mev;
mod prices;
mod script;
mod simulation;

// The linker keeps the tools only if something names their crate.
use bardo_tools_intel as _;
