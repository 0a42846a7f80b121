//! An outside crate that adds a tool to the catalog, with `bardo-tools` as its only dependency.
//!
//! `examples/custom-binaries` serves it.
#![forbid(unsafe_code)]

use bardo_tools::prelude::*;

sol! {
    function paused() external view returns (bool);
    function isBlacklisted(address account) external view returns (bool);
}

/// Whether a token's issuer has stopped transfers.
#[output]
pub struct Freeze {
    /// The token.
    pub token: Token,
    /// The holder that was checked.
    pub account: Addr,
    /// Whether all transfers are paused. Null if the token has no `paused()`.
    pub paused: Option<bool>,
    /// Whether the holder is blocked. Null if the token has no `isBlacklisted(address)`.
    pub blocked: Option<bool>,
    /// The block that was read.
    pub block: u64,
}

/// Check whether the issuer of a stablecoin such as USDC has paused it, or blocked a holder.
#[tool(
    category = Safety,
    write = false,
    public,
    keywords = ["blacklist", "frozen", "sanctions"],
    example = { "token": "USDC" },
)]
pub async fn acme_check_freeze(
    ctx: &ToolContext,
    #[default("USDC")] token: TokenRef,
    /// The holder's address. The default is the wallet.
    account: Option<Addr>,
    chain: Option<ChainRef>,
) -> Result<Freeze> {
    let account = ctx.account(account)?;
    let view = ctx.view(chain).await?;
    let address = view.token_address(&token)?;
    let (token, paused, blocked) = try_join!(
        view.token_at(address),
        view.try_read(address, pausedCall {}),
        view.try_read(address, isBlacklistedCall { account }),
    )?;
    Ok(Freeze { token, account: account.into(), paused, blocked, block: view.block().number })
}
