//! Bardo tools for Lido.
//!
//! The crate also adds withdrawal requests to an account's positions, and Lido's rate to the yields
//! of ether.

extern crate bardo_tools_core as bardo_tools;

mod abi;
mod errors;
mod lido;
mod listing;
mod positions;
mod queue;
mod rates;
pub mod tools;

pub use crate::queue::Request;
pub use crate::rates::Earnings;
