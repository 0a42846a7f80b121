//! Morpho Blue: one contract, in which anyone can create a market of one loan token, one collateral,
//! an oracle and a rate model. So the contract is a known venue, and each market is another.

mod abi;
mod account;
mod market;
mod sources;

pub(crate) use self::account::{COLLATERAL, LOAN, MorphoAccount};
pub use self::market::MarketRef;
pub(crate) use self::market::MorphoMarket;
pub(crate) use self::sources::quotes;

const PROTOCOL: &str = "morpho_blue";
const CONTRACT: &str = "morpho";
