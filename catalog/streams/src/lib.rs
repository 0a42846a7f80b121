//! Bardo tools that report prices, trades, pools and positions as they change.
//!
//! Each says what to watch and what an event is. `bardo_tools_runtime::stream` does the rest.

extern crate bardo_tools_core as bardo_tools;

pub mod activity;
pub mod alerts;
pub mod new_pools;
pub mod polling;
pub mod states;
