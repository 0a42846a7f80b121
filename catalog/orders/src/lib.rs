//! Bardo tools for what settles after its write: UniswapX orders, and transfers over Across.
//!
//! These tools only describe an order or a deposit. Before the write pipeline signs one, it has this
//! crate decode the very bytes, and hold each field to the description.

extern crate bardo_tools_core as bardo_tools;

pub mod bridge;
mod errors;
mod fields;
pub mod orders;
