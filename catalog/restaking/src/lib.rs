//! Bardo tools for EigenLayer and Symbiotic.
//!
//! The crate also adds their deposits and queued withdrawals to an account's positions.

extern crate bardo_tools_core as bardo_tools;

pub mod eigenlayer;
mod errors;
mod stake;
pub mod symbiotic;
