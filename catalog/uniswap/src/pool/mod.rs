//! Finding pools and reading them, through nothing but `eth_call`.

mod cache;
mod discovery;
mod identify;
mod key;
mod lens;
mod load;
mod plain;
mod reach;
mod state;

pub use self::cache::Pair;
pub(crate) use self::discovery::{asset, assets, coverage};
pub use self::key::{PoolId, PoolKey};
pub use self::load::Pools;
pub(crate) use self::state::price_at;
pub use self::state::{Lane, Pool, Slot, State};

/// The names of Uniswap's contracts in a chain's settings.
pub(crate) mod contract {
    pub(crate) const V2_FACTORY: &str = "v2_factory";
    pub(crate) const V3_FACTORY: &str = "v3_factory";
    pub(crate) const V4_POOL_MANAGER: &str = "v4_pool_manager";
    pub(crate) const V4_POSITION_MANAGER: &str = "v4_position_manager";
    pub(crate) const V4_QUOTER: &str = "v4_quoter";
    pub(crate) const V4_STATE_VIEW: &str = "v4_state_view";
}
