//! Finds the best way to fill a trade: one or two hops, across versions, split between paths, and
//! net of gas.

mod candidates;
mod capacity;
pub mod gas;
mod hooked;
mod search;
mod shape;
mod split;
mod trade;

use bardo_tools::Result;
use bardo_tools_runtime::task::boxed;

use self::candidates::Candidates;
pub use self::capacity::largest;
use self::search::Search;
pub(crate) use self::shape::apportion;
pub use self::shape::{Hop, Path, Route};
pub use self::trade::{NO_ROUTE, NOT_ENOUGH_LIQUIDITY, TOO_SMALL, Trade};
use crate::pool::{PoolKey, Pools};

/// Before a trade is called impossible, this many pools are searched for distant liquidity.
const LAST_RESORTS: usize = 16;

/// The best route for all of `trade`.
#[boxed]
pub async fn best(pools: &Pools, trade: &Trade<'_>) -> Result<Route> {
    best_among(pools, trade, |_| true).await
}

/// The best route that uses only pools that are `allowed`.
pub async fn best_among(
    pools: &Pools,
    trade: &Trade<'_>,
    allowed: impl Fn(&PoolKey) -> bool,
) -> Result<Route> {
    let view = pools.view();
    let checked = trade.check(view.spec())?;
    let pairs = pools.pairs(&checked.legs).await?;
    let candidates = Candidates::new(&checked, &pairs, view.block().base_fee, allowed);

    // Each pass but the last extends a pool, and no pool is extended twice.
    let mut last_resorts = LAST_RESORTS;
    loop {
        let (local, too_small) = match search::run(&candidates) {
            Search::Found(route) => (Some(route), false),
            Search::Nothing { too_small } => (None, too_small),
            Search::Unloaded(lanes) => {
                Box::pin(pools.extend(&lanes)).await?;
                continue;
            }
        };
        if let Some(route) = hooked::improve(view, &candidates, local).await? {
            return Ok(route);
        }
        if too_small {
            return Err(trade.too_small());
        }
        let lanes = candidates.extensible(std::mem::take(&mut last_resorts));
        if lanes.is_empty() {
            let spec = view.spec();
            return Err(if candidates.has_liquidity() {
                trade.too_large()
            } else {
                trade.no_route(spec)
            });
        }
        Box::pin(pools.extend(&lanes)).await?;
    }
}
