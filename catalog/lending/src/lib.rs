//! Bardo tools for Aave v3 and Morpho Blue.
//!
//! Both protocols are read into one shape, a balance sheet with a line for each token. Deposits,
//! loans, loops, stress and the emergency exit are written once, over that.

extern crate bardo_tools_core as bardo_tools;

mod aave;
mod account;
mod errors;
mod loops;
mod morpho;
mod positions;
mod rates;
mod sheet;
pub mod tools;

pub use crate::morpho::MarketRef;
