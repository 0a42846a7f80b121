//! Bardo tools for Uniswap's pools: which exist, how deep they are, and what happened in them.

extern crate bardo_tools_core as bardo_tools;

pub mod activity;
pub mod candles;
pub mod depth;
pub mod discovery;
pub mod health;
pub mod hooks;
pub mod pool;
pub mod survey;
pub mod twap;
pub mod volume;
