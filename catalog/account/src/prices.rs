//! Token prices.

use bardo_tools::text::is_name;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::price::{self, Price};

/// The price of one whole token.
#[output]
pub struct TokenPrice {
    /// The price, in the quote currency.
    pub price: Decimal,
    /// `USD`, or the quote token: its symbol if it is listed, else its address.
    pub quote_currency: String,
    /// The token that was priced.
    pub token: Token,
    /// Its USD price, and where that came from.
    pub token_price: Price,
    /// The same for the quote token, unless the quote currency is USD.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote_price: Option<Price>,
    /// The chain that was read.
    pub chain: String,
    /// The block that was read.
    pub block: u64,
}

/// Get a token's current price, in USD or in another token. It comes from a fresh price feed, else
/// from a pool's 30-minute average, else from the deepest pool's spot price; the result says which.
///
/// For what a trade would really get, use `uniswap_get_quote`.
#[tool(
    category = Data,
    write = false,
    public,
    keywords = ["worth", "cost", "value", "rate", "dollars"],
    example = { "token": "WETH" },
)]
pub async fn data_get_token_price(
    ctx: &ToolContext,
    /// The token to price: a listed symbol or an address.
    token: TokenRef,
    chain: Option<ChainRef>,
    /// USD, or a token's listed symbol or address.
    #[default("USD")]
    quote_currency: TokenRef,
) -> Result<TokenPrice> {
    let view = ctx.view(chain).await?;
    let quote = async {
        match &quote_currency {
            TokenRef::Symbol(symbol) if is_name(symbol, "USD") => Ok(None),
            quote => priced(ctx, &view, quote).await.map(Some),
        }
    };
    let ((token, token_price), quote) = try_join!(priced(ctx, &view, &token), quote)?;
    let (price, quote_currency) = match &quote {
        None => (Some(token_price.usd.clone()), "USD".to_owned()),
        Some((quote, price)) => (token_price.usd.checked_div(&price.usd), quote.to_string()),
    };
    Ok(TokenPrice {
        price: price.ok_or_else(|| Code::NO_PRICE.error("The quote currency is worth nothing."))?,
        quote_currency,
        token,
        token_price,
        quote_price: quote.map(|(_, price)| price),
        chain: view.chain_name(),
        block: view.block().number,
    })
}

async fn priced(ctx: &ToolContext, view: &View, token: &TokenRef) -> Result<(Token, Price)> {
    let token = view.token(token).await?;
    let price = price::usd(ctx, view, &token).await?;
    Ok((token, price))
}
