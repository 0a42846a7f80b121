//! The write pipeline and the write tools, against the real contracts on the devnet.
#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod batches;
mod custody;
mod migration;
mod odd_tokens;
mod pipeline;
mod simulation;
mod standing;
mod support;
mod swaps;
mod wrapping;
