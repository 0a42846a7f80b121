//! Finding pools: of one token, the newest, and the largest.

mod by_token;
mod new;
mod top;

use bardo_tools_runtime::chain::NOT_A_TOKEN;
use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::pool::PoolKey;

pub use self::by_token::{TokenPool, TokenPools, data_get_pools_by_token};
pub use self::new::{NewPool, NewPools, data_get_new_pools};
pub use self::top::{Ranking, TopPool, TopPools, data_get_top_pools};
use crate::pool::PoolMetadata;

/// Each pool with its tokens, or `None` if one of them is no ERC-20. Anyone can make such a pool,
/// so it must not fail a list.
async fn markets(view: &View, keys: Vec<PoolKey>) -> Result<Vec<Option<PoolMetadata>>> {
    try_join_all(keys.into_iter().map(|key| async move {
        match PoolMetadata::of(view, key).await {
            Err(error) if error.is(NOT_A_TOKEN) => Ok(None),
            market => market.map(Some),
        }
    }))
    .await
}
