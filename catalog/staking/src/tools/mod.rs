//! The tools.

pub mod reads;
pub mod writes;
