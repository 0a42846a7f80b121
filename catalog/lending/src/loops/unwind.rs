//! Unwinding a loop: repaying a debt by selling its collateral.

use bardo_tools_runtime::oversight::health_floor;
use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::math::Exact;
use bardo_tools_uniswap::route::NOT_ENOUGH_LIQUIDITY;

use super::Loop;
use crate::account::{NO_COLLATERAL, Size, Verb, accrual, rounding};
use crate::sheet::with_margin;

impl Loop<'_> {
    /// Repays as much as fits in one plan. With `withdraws`, an account that then owes nothing also
    /// takes out the rest of the collateral.
    pub(crate) async fn unwind(mut self, mut plan: Plan, withdraws: bool) -> Result<Plan> {
        let Self { collateral, debt, .. } = self;
        self.account.check_owes(debt)?;
        self.account.sheet.check_priced()?;
        let floor = health_floor(self.ctx).await?;
        let (held, owed) = (self.line(collateral).supplied, self.line(debt).borrowed);

        for _ in 0..self.max_rounds(&plan) {
            let room = self.account.sheet.withdrawable(collateral, &self.lowest_health(&floor));
            if room.is_zero() || self.line(debt).borrowed.is_zero() {
                break;
            }
            plan = self.round(plan, room, accrual(owed)).await?;
        }

        let (left, unpaid) = (self.line(collateral).supplied, self.line(debt).borrowed);
        let (lender, sold) = (&self.account.lender, self.line(collateral).show(held - left));
        if plan.steps.is_empty() {
            return Err(NO_COLLATERAL.error(format!(
                "No {} can come out of {lender} to be sold. Repay some of the debt from the wallet.",
                self.line(collateral).token
            )));
        }
        let repaid = self.line(debt).show(owed - unpaid);
        let mut summary = format!("Sell up to {sold} to repay {repaid} to {lender}");
        let is_free = !self.account.sheet.has_debt() && left <= self.line(collateral).liquidity;
        if !unpaid.is_zero() {
            summary += &format!(". {} stays owed: call again", self.line(debt).show(unpaid));
        } else if withdraws && is_free && left > rounding(held) {
            summary += &format!(", and withdraw the other {}", self.line(collateral).show(left));
            // Each earlier withdrawal may have burned a little more than it paid.
            let size =
                Size { now: left - rounding(held), at_most: left + accrual(held), is_all: true };
            plan = self.account.add(plan, Verb::Withdraw, collateral, size)?;
        }
        Ok(plan.summary(summary))
    }

    /// Sells up to `room` of the collateral. The whole debt may grow by `interest` meanwhile.
    async fn round(&mut self, plan: Plan, room: U256, interest: U256) -> Result<Plan> {
        let (pair, owed) = ([self.collateral, self.debt], self.line(self.debt).borrowed);
        let all = Size { now: owed, at_most: owed + interest, is_all: true };
        let last = match self.route(pair, Exact::Output, all.at_most).await {
            Err(error) if error.is(NOT_ENOUGH_LIQUIDITY) => None,
            route => Some(route?).filter(|route| route.limit(self.slippage) <= room),
        };
        let (sold, route, repaid) = match last {
            Some(route) => (route.limit(self.slippage), route, all),
            None => {
                let route = self.route(pair, Exact::Input, room).await?;
                let at_most = route.limit(self.slippage);
                let now = at_most.saturating_sub(accrual(at_most)).min(owed - U256::ONE);
                (room, route, Size { now, at_most, is_all: false })
            }
        };
        let plan = self.account.add(plan, Verb::Withdraw, self.collateral, Size::exactly(sold))?;
        let plan = self.swap(plan, pair, &route)?;
        self.account.add(plan, Verb::Repay, self.debt, repaid)
    }

    /// How low a withdrawal may take the health factor. A loan that is at the floor or under it
    /// cannot be unwound above it, and gives up a quarter of its distance from liquidation.
    fn lowest_health(&self, floor: &Decimal) -> Decimal {
        let (one, health) = (Decimal::from(1_u32), self.account.sheet.health().unwrap_or_default());
        let kept = with_margin(&floor.clone().max(one.clone()));
        if health >= with_margin(&kept) {
            return kept;
        }
        let distance = (&health - &one).max(Decimal::default());
        one + distance * Decimal::scaled(U256::from(75), 2)
    }
}
