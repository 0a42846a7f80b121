//! Bardo tools for tokens, balances, prices and chains.

extern crate bardo_tools_core as bardo_tools;

pub mod approvals;
pub mod chains;
pub mod migration;
pub mod prices;
pub mod simulation;
pub mod tokens;
pub mod transfers;
mod trial;
pub mod validation;
