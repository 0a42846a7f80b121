//! Bardo tools that analyse Uniswap's markets: risk, order flow, MEV and simulation.
//!
//! The private `model` holds the arithmetic and does no I/O. [`tools`] reads the chain and feeds it.

extern crate bardo_tools_core as bardo_tools;

mod model;
pub mod tools;

pub use crate::model::holding::{Holding, PriceRange};
pub use crate::model::{TOO_LITTLE, require};
pub use crate::tools::figures::{figure, percent};
