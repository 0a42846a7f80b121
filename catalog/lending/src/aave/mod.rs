//! Aave v3: one pool on each chain, in which all of an account's collateral backs all of its debt.

pub(crate) mod abi;
mod pool;
mod rules;
mod sources;
mod user;

pub(crate) use self::pool::{Mode, Pool, Reserve, USD_DECIMALS};
pub(crate) use self::sources::quote;
pub(crate) use self::user::User;

const PROTOCOL: &str = "aave_v3";
