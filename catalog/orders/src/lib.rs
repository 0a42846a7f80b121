//! Bardo tools for what settles after its write: UniswapX orders, and transfers over Across.
//!
//! These tools only describe an order or a deposit. The write pipeline decodes it, checks it, and
//! signs it.

extern crate bardo_tools_core as bardo_tools;

pub mod bridge;
mod errors;
pub mod orders;
