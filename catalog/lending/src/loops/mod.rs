//! Leverage: borrow, swap and supply, round after round; and the same backwards.
//!
//! A wallet cannot take a flash loan, so each step is a transaction and any may be the last. Every
//! round is sized so that the health factor is sound where it is lowest: after the borrowing, or the
//! withdrawal, and before the swap.

mod build;
mod choice;
mod unwind;

use std::time::Duration;

use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::math::Exact;
use bardo_tools_uniswap::route::{Route, Trade};
use bardo_tools_uniswap::swapping::{add_swaps, allowed_route};
use bardo_tools_uniswap::universal_router::Swap;

pub use self::build::{LoopProjection, LoopRound};
pub use self::choice::LenderChoice;
use crate::{AssetBalance, LendingAccount};

const MAX_ROUNDS: usize = 6;
/// A round is up to six transactions, one a block, and some blocks are missed.
const BLOCKS_PER_ROUND: u32 = 8;

/// Fails with the first rule of the lender's that is in a plan's way.
pub(crate) fn check_unobstructed(plan: &Plan) -> Result<()> {
    plan.steps.iter().find_map(|step| step.obstacle.clone()).map_or(Ok(()), Err)
}

/// A collateral and a debt at one lender, which can be levered up or unwound.
///
/// It knows no protocol. It sizes each round from the account's balance sheet, has the account add the
/// lender's steps, and swaps on Uniswap between them. `collateral` and `debt` are lines of that sheet.
pub(crate) struct Loop<'a> {
    ctx: &'a ToolContext,
    view: &'a View,
    account: LendingAccount,
    collateral: usize,
    debt: usize,
    slippage: Bps,
}

impl<'a> Loop<'a> {
    /// Reads the owner's account at the chosen lender.
    pub(crate) async fn open(
        ctx: &'a ToolContext,
        view: &'a View,
        owner: Address,
        [collateral, debt]: [&TokenRef; 2],
        lender: &LenderChoice,
        slippage: Bps,
    ) -> Result<Self> {
        let pair = [crate::tools::erc20(view, collateral)?, crate::tools::erc20(view, debt)?];
        if pair[0] == pair[1] {
            return Err(Code::INVALID_ARGUMENT.error("`collateral` and `debt` must differ."));
        }
        let account = lender.account(view, owner, pair).await?;
        let (collateral, debt) = (account.index_of(pair[0])?, account.index_of(pair[1])?);
        Ok(Self { ctx, view, account, collateral, debt, slippage })
    }

    fn line(&self, index: usize) -> &AssetBalance {
        &self.account.sheet.lines[index]
    }

    /// As many as can be mined before the plan's deadline.
    fn max_rounds(&self, plan: &Plan) -> usize {
        let window = Duration::from_secs(plan.deadline.saturating_sub(self.view.now()));
        let fitting =
            window.as_millis() / (self.view.spec().block_time * BLOCKS_PER_ROUND).as_millis();
        usize::try_from(fitting).map_or(MAX_ROUNDS, |rounds| rounds.clamp(1, MAX_ROUNDS))
    }

    async fn route(&self, [from, to]: [usize; 2], exact: Exact, amount: U256) -> Result<Route> {
        let (token_in, token_out) = (&self.line(from).token, &self.line(to).token);
        Box::pin(allowed_route(self.ctx, self.view, &Trade { token_in, token_out, exact, amount }))
            .await
    }

    fn swap(&self, plan: Plan, [from, to]: [usize; 2], route: &Route) -> Result<Plan> {
        let label = format!("Swap {} for {}", self.line(from).token, self.line(to).token);
        let swap = Swap { route, recipient: plan.wallet, limit: route.limit(self.slippage) };
        add_swaps(plan, self.view, &label, &[(swap, self.slippage)])
    }
}
