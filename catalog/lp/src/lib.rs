//! Bardo tools for providing liquidity on Uniswap v2, v3 and v4.
//!
//! Reading positions and getting out of them is always compiled, since the portfolio and the
//! emergency exit need both. The `uniswap_lp_` tools, in `lp`, are behind the feature of that name.

extern crate bardo_tools_core as bardo_tools;

mod abi;
mod actions;
mod discovery;
mod history;
#[cfg(feature = "lp")]
pub mod lp;
mod nft;
mod pair;
mod placement;
mod pool;
pub mod range;
mod sources;
pub mod tools;
mod withdrawal;

pub use self::nft::PositionRef;
pub use self::placement::Placement;
pub use self::pool::Version;
