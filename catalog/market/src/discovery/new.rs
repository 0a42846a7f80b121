//! Pools by when they were made.

use bardo_tools_runtime::history::{Cursor, Limit, PageInfo, Paging, Place, Window};
use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::events::creation;
use bardo_tools_uniswap::tools::PoolRef;

use crate::pool::PoolMetadata;

/// List the Uniswap v2, v3 and v4 pools that were created in a window, newest first. Anyone can
/// create a pool and name a token: check an unlisted one with `safety_validate_token`.
#[tool(
    category = Data,
    write = false,
    public,
    timeout = 120,
    keywords = ["launches", "latest", "recent", "pairs", "listings"],
    example = { "from_block": 0, "limit": 5 }
)]
pub async fn data_get_new_pools(
    ctx: &ToolContext,
    /// Only the pools of this token: symbol or address.
    token: Option<TokenRef>,
    chain: Option<ChainRef>,
    #[flatten] window: Window,
    /// The most pools to give.
    #[default(25)]
    limit: Limit,
    cursor: Option<Cursor>,
) -> Result<NewPools> {
    let view = ctx.view(chain).await?;
    let token = match token {
        Some(named) => Some(view.token(&named).await?),
        None => None,
    };
    let period = window.resolve(&view).await?;
    let filters = creation::filters(view.spec(), token.as_ref());
    let listed =
        Paging { limit, cursor, newest_first: true }.list(ctx, &view, filters, period, |records| {
            records
                .iter()
                .filter_map(|record| Some((record.into(), creation::decode(record)?)))
                .collect()
        });
    let (created, page) = listed.await?;
    let markets = super::markets(&view, created.iter().map(|(_, key)| *key).collect()).await?;
    let (mut pools, mut unreadable) = (Vec::new(), Vec::new());
    for ((created, key), market) in created.into_iter().zip(markets) {
        match market {
            Some(market) => pools.push(NewPool { market, created }),
            None => unreadable.push(key.id.into()),
        }
    }
    Ok(NewPools { pools, unreadable, page })
}

/// One page of new pools.
#[output]
pub struct NewPools {
    /// The pools, newest first.
    pub pools: Vec<NewPool>,
    /// The page's other pools, which have a token with no `decimals()`.
    pub unreadable: Vec<PoolRef>,
    /// What the list covers.
    #[serde(flatten)]
    pub page: PageInfo,
}

/// A pool and its creation.
#[output]
pub struct NewPool {
    /// The pool.
    #[serde(flatten)]
    pub market: PoolMetadata,
    /// Where and when it was created.
    #[serde(flatten)]
    pub created: Place,
}
