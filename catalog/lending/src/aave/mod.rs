//! Aave v3: one pool on each chain, in which all of an account's collateral backs all of its debt.

pub(crate) mod abi;
mod account;
mod pool;
mod rules;
mod sources;

pub(crate) use self::account::AaveAccount;
pub(crate) use self::pool::{AavePool, EModeCategory, Reserve, USD_DECIMALS};
pub(crate) use self::sources::quote;

const PROTOCOL: &str = "aave_v3";
