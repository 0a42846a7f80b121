//! Deposits, collateral and loans on Morpho.

use bardo_tools_runtime::prelude::*;

use crate::MarketRef;
use crate::morpho::{COLLATERAL, LOAN, MorphoAccount};
use crate::operation::OperationKind;

/// Lend a Morpho Blue market's loan token, to earn interest. The owner must have allowed the market.
/// To borrow, use `morpho_supply_collateral` instead.
#[tool(
    category = Lending,
    write = true,
    public,
    keywords = ["deposit", "earn", "save"],
    example = { "market": "WETH/USDC", "amount": "100" },
)]
pub async fn morpho_supply(
    ctx: &ToolContext,
    market: MarketRef,
    /// How much of the loan token (not shares), in whole tokens, or "max".
    amount: AmountOrMax,
    chain: Option<ChainRef>,
) -> Result<Plan> {
    plan(ctx, chain, &market, (OperationKind::Supply, LOAN), amount).await
}

/// Withdraw what was lent to a Morpho Blue market. It works for any market, and under a halt.
#[tool(
    category = Lending,
    write = true,
    exit,
    public,
    keywords = ["redeem", "take out", "deposit"],
    example = { "market": "WETH/USDC", "amount": "max" },
)]
pub async fn morpho_withdraw(
    ctx: &ToolContext,
    market: MarketRef,
    /// How much of the loan token (not shares), in whole tokens, or "max" for all that can come out.
    amount: AmountOrMax,
    chain: Option<ChainRef>,
) -> Result<Plan> {
    plan(ctx, chain, &market, (OperationKind::Withdraw, LOAN), amount).await
}

/// Post collateral in a Morpho Blue market, to borrow against or to raise a loan's health. It earns
/// nothing. The owner must have allowed the market.
#[tool(
    category = Lending,
    write = true,
    public,
    keywords = ["deposit", "top up", "margin"],
    example = { "market": "WETH/USDC", "amount": "1" },
)]
pub async fn morpho_supply_collateral(
    ctx: &ToolContext,
    market: MarketRef,
    /// How much of the collateral, in whole tokens, or "max".
    amount: AmountOrMax,
    chain: Option<ChainRef>,
) -> Result<Plan> {
    plan(ctx, chain, &market, (OperationKind::Supply, COLLATERAL), amount).await
}

/// Take collateral out of a Morpho Blue market. It works for any market, and under a halt, but never
/// below the health floor.
#[tool(
    category = Lending,
    write = true,
    exit,
    public,
    keywords = ["remove", "release", "margin"],
    example = { "market": "WETH/USDC", "amount": "0.25" },
)]
pub async fn morpho_withdraw_collateral(
    ctx: &ToolContext,
    market: MarketRef,
    /// How much of the collateral, in whole tokens, or "max" for all that can come out.
    amount: AmountOrMax,
    chain: Option<ChainRef>,
) -> Result<Plan> {
    plan(ctx, chain, &market, (OperationKind::Withdraw, COLLATERAL), amount).await
}

/// Borrow a Morpho Blue market's loan token, against collateral posted there. The health factor must
/// stay above the owner's floor.
#[tool(
    category = Lending,
    write = true,
    risk = Leverage,
    public,
    keywords = ["debt", "credit"],
    example = { "market": "WETH/USDC", "amount": "500" },
)]
pub async fn morpho_borrow(
    ctx: &ToolContext,
    market: MarketRef,
    /// How much of the loan token, in whole tokens.
    amount: AmountInput,
    chain: Option<ChainRef>,
) -> Result<Plan> {
    plan(ctx, chain, &market, (OperationKind::Borrow, LOAN), AmountOrMax::Exact(amount)).await
}

/// Repay a debt to a Morpho Blue market from the wallet. It works under a halt, and never pays more
/// than is owed.
#[tool(
    category = Lending,
    write = true,
    exit,
    public,
    keywords = ["pay back", "loan", "close"],
    example = { "market": "WETH/USDC", "amount": "max" },
)]
pub async fn morpho_repay(
    ctx: &ToolContext,
    market: MarketRef,
    /// How much, in whole tokens, or "max" for the debt with its interest, as far as the wallet goes.
    amount: AmountOrMax,
    chain: Option<ChainRef>,
) -> Result<Plan> {
    plan(ctx, chain, &market, (OperationKind::Repay, LOAN), amount).await
}

async fn plan(
    ctx: &ToolContext,
    chain: Option<ChainRef>,
    market: &MarketRef,
    what: (OperationKind, usize),
    amount: AmountOrMax,
) -> Result<Plan> {
    let (view, plan) = ctx.plan(chain).await?;
    let user = MorphoAccount::read(&view, market.id(&view).await?, plan.wallet).await?;
    user.check_collateral(what)?;
    user.into_account().plan(ctx, &view, plan, what, &amount).await
}
