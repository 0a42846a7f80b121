//! A price feed's own answer.

use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::price::{from_feed, read_feed};
use bardo_tools_runtime::spec::PriceHint;

sol! {
    function description() external view returns (string);
}

/// Read a Chainlink price feed: its latest answer, its age, and whether that is fresh. Name a listed
/// `token` for its USD feed, or any `feed` by address. It answers however stale the feed is; for a
/// price to act on, use `data_get_token_price`.
#[tool(
    category = Data,
    write = false,
    public,
    keywords = ["aggregator", "heartbeat", "stale", "updated", "redstone"],
    example = { "token": "WETH" },
)]
pub async fn data_get_oracle_price(
    ctx: &ToolContext,
    /// A listed token: symbol or address.
    token: Option<TokenRef>,
    /// In place of `token`: the address of a feed with Chainlink's interface.
    feed: Option<Addr>,
    chain: Option<ChainRef>,
) -> Result<OraclePrice> {
    let view = ctx.view(chain).await?;
    let spec = view.spec();
    let mut known = spec.tokens.iter().filter_map(|listed| match listed.price {
        Some(PriceHint::Feed { feed, heartbeat }) => Some((feed, &listed.token, heartbeat)),
        _ => None,
    });
    let (feed, listing) = match (token, feed) {
        (None, Some(feed)) => (feed, known.find(|(own, ..)| *own == feed)),
        (Some(token), None) => {
            let token = view.token(&token).await?;
            let address = spec.as_erc20(&token).address;
            let listing = known.find(|(_, own, _)| own.address == address).ok_or_else(|| {
                Code::NO_PRICE.error(format!(
                    "No feed is listed for {token} on {}. Pass a `feed`, or use `data_get_token_price`.",
                    spec.name
                ))
            })?;
            (listing.0, Some(listing))
        }
        _ => return Err(Code::INVALID_ARGUMENT.error("Give either a `token` or a `feed`.")),
    };
    let is_fresh = async {
        match listing {
            Some((_, token, _)) => Ok(Some(from_feed(&view, token).await?.is_some())),
            None => Ok(None),
        }
    };
    let (round, description, fresh) =
        try_join!(read_feed(&view, *feed), view.try_read(*feed, descriptionCall {}), is_fresh)?;
    let round = round.ok_or_else(|| {
        Code::NO_PRICE.error(format!(
            "{feed} gives no positive answer on {}. Check the address and the chain.",
            spec.name
        ))
    })?;
    Ok(OraclePrice {
        price: round.answer,
        age_seconds: round.age,
        heartbeat_seconds: listing.map(|(.., heartbeat)| heartbeat),
        fresh,
        feed,
        description: description.as_deref().map(Untrusted::name),
        chain: view.chain_name(),
        block: view.block().number,
    })
}

/// A feed's latest answer.
#[output]
pub struct OraclePrice {
    /// The answer. A listed token's feed is in USD; any other is in the unit that it describes.
    pub price: Decimal,
    /// How long ago it was given.
    pub age_seconds: u64,
    /// The most that should pass between answers. Known only for a listed token's feed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heartbeat_seconds: Option<u64>,
    /// For such a feed, whether it is within its heartbeat and, on an L2, the sequencer is up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fresh: Option<bool>,
    /// The feed's contract.
    pub feed: Addr,
    /// What it says that it prices, such as `ETH / USD`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<Untrusted>,
    /// The chain that was read.
    pub chain: String,
    /// The block that was read.
    pub block: u64,
}
