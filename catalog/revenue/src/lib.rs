//! The tool that reports what an agent has earned, from its committed writes and its x402 payments.

extern crate bardo_tools_core as bardo_tools;

mod earnings;
mod report;
