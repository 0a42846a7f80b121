//! The write pipeline and the write tools, against the real contracts on the devnet.
#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod support;
mod swaps;
