//! The tools of the vault category.

pub mod history;
pub mod performance;
pub mod safety;
pub mod state;
pub mod writes;

pub use crate::moves::Operation;
