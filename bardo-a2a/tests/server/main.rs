//! Tests of the server, over loopback.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod client;
mod command;
mod interop;
mod process;
