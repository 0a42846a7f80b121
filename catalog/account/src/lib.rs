//! Bardo tools for tokens, balances, prices and chains.

extern crate bardo_tools_core as bardo_tools;

pub mod chains;
pub mod prices;
pub mod tokens;
pub mod transfers;
