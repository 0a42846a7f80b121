//! Morpho Blue: one contract, in which anyone can create a market of one loan token, one collateral,
//! an oracle and a rate model. So the contract is a known venue, and each market is another.

mod abi;
mod market;
mod sources;
mod user;

pub(crate) use self::market::Market;
pub use self::market::MarketRef;
pub(crate) use self::sources::quotes;
pub(crate) use self::user::{COLLATERAL, LOAN, User};

const PROTOCOL: &str = "morpho_blue";
const CONTRACT: &str = "morpho";
