//! Bardo tools for any ERC-4626 vault.
//!
//! The crate also prices shares by their underlying, adds them to an account's positions, and lists
//! what vaults yield.

extern crate bardo_tools_core as bardo_tools;

mod abi;
mod errors;
mod known;
mod limits;
mod moves;
mod offers;
mod positions;
mod price;
mod rehearsal;
pub mod tools;
mod vault;

pub use crate::vault::{Vault, VaultRef};
