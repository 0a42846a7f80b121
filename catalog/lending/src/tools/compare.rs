//! One token's rates across lenders.

use bardo_tools_runtime::prelude::*;

use crate::rates::MarketRates;
use crate::{aave, morpho};

const MAX_MARKETS: usize = 50;

/// Where one token is lent and borrowed.
#[output]
pub struct RateComparison {
    /// The token.
    pub token: Token,
    /// The places, highest supply rate first.
    pub lenders: Vec<MarketRates>,
    /// The `id` of the one that pays most, of those that can be supplied.
    pub best_to_supply: Option<String>,
    /// The `id` of the one that charges least, of those that have some to lend.
    pub best_to_borrow: Option<String>,
    /// The chain.
    pub chain: String,
    /// The block that was read.
    pub block: u64,
}

/// Compare one token's supply and borrow rates on Aave v3 and in the owner's Morpho Blue markets.
#[tool(
    category = Lending,
    write = false,
    public,
    keywords = ["best", "cheapest", "apy", "interest", "where to lend"],
    example = { "token": "USDC" },
)]
pub async fn lending_compare_rates(
    ctx: &ToolContext,
    /// The token: a listed symbol or an address.
    token: TokenRef,
    /// The ids of up to 50 Morpho markets to compare, besides those that the owner has listed.
    markets: Option<Vec<Hash32>>,
    /// The chain's name or id. Required unless only one is configured.
    chain: Option<ChainRef>,
) -> Result<RateComparison> {
    let markets: Vec<B256> = markets.into_iter().flatten().map(Into::into).collect();
    if markets.len() > MAX_MARKETS {
        return Err(Code::INVALID_ARGUMENT.error(format!("Give up to {MAX_MARKETS} `markets`.")));
    }
    let view = ctx.view(chain).await?;
    let token = view.spec().as_erc20(&view.token(&token).await?).clone();
    let (on_aave, mut lenders) =
        try_join!(aave::quote(&view, &token), morpho::quotes(ctx, &view, &token, &markets))?;
    lenders.extend(on_aave);
    lenders.sort_by(|a, b| b.rates.supply_apy_percent.cmp(&a.rates.supply_apy_percent));

    let lending = lenders.iter().filter(|it| it.can_borrow && !it.liquidity.raw.is_zero());
    Ok(RateComparison {
        token,
        best_to_supply: lenders.iter().find(|it| it.can_supply).map(|it| it.id.clone()),
        best_to_borrow: lending
            .min_by_key(|it| &it.rates.borrow_apy_percent)
            .map(|it| it.id.clone()),
        lenders,
        chain: view.chain_name(),
        block: view.block().number,
    })
}
