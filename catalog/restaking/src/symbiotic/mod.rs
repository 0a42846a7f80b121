//! Symbiotic: vaults whose stake networks can slash, and which pay out by epochs.

mod abi;
mod positions;
pub mod tools;
mod vault;

pub use self::vault::{Stake, Vault, Withdrawal};
