//! Bardo tools for tokens, balances, prices and chains.

extern crate bardo_tools_core as bardo_tools;

pub mod abi;
pub mod account_type;
pub mod approvals;
pub mod blocks;
pub mod chains;
pub mod contracts;
mod errors;
pub mod feeds;
pub mod logs;
pub mod migration;
pub mod prices;
pub mod search;
pub mod simulation;
pub mod token_transfers;
pub mod tokens;
pub mod transactions;
pub mod transfers;
mod trial;
pub mod validation;
