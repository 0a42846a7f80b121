//! Bardo tools that drive the local chain. They refuse any other.

extern crate bardo_tools_core as bardo_tools;

pub mod lifecycle;
pub mod markets;
mod rig;
pub mod time;
pub mod tokens;
