//! The four things that an account does at a lender, as steps of a plan with their effects.

use std::cmp::Ordering;
use std::fmt::{Debug, Display};
use std::sync::Arc;

use bardo_tools::plan::Probe;
use bardo_tools_runtime::oversight::health_floor;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::rehearsal::signed;

use crate::sheet::{Line, Sheet, with_margin};

pub(crate) const NO_COLLATERAL: Code = Code::new("VALIDATION_INSUFFICIENT_COLLATERAL");
pub(crate) const NO_LIQUIDITY: Code = Code::new("EXECUTION_INSUFFICIENT_LIQUIDITY");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Supply,
    Withdraw,
    Borrow,
    Repay,
}

/// An amount, which may grow with interest until it is mined.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub(crate) now: U256,
    pub(crate) at_most: U256,
    /// Whether it is whatever the deposit or the debt has come to.
    pub(crate) is_all: bool,
}

impl Size {
    pub(crate) const fn exactly(raw: U256) -> Self {
        Self { now: raw, at_most: raw, is_all: false }
    }

    fn all(now: U256) -> Self {
        Self { now, at_most: now.saturating_add(accrual(now)), is_all: true }
    }

    pub(crate) fn is_exact(self) -> bool {
        !self.is_all && self.now == self.at_most
    }
}

/// Room for a balance to grow before a plan is mined: 5 basis points is half an hour at 800% a year.
pub(crate) fn accrual(balance: U256) -> U256 {
    (balance / U256::from(2_000)).max(U256::ONE)
}

/// Room for an amount to be rounded to shares and back, and for a block's interest on the rest.
pub(crate) fn rounding(amount: U256) -> U256 {
    (amount / U256::from(10_000)).max(U256::from(2))
}

/// One step, on the sheet as the plan's earlier steps leave it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move<'a> {
    pub(crate) sheet: &'a Sheet,
    pub(crate) index: usize,
    pub(crate) verb: Verb,
    pub(crate) size: Size,
}

impl Move<'_> {
    pub(crate) fn line(&self) -> &Line {
        &self.sheet.lines[self.index]
    }
}

/// What is particular to one protocol, for one account. Its name holds no outside text.
pub(crate) trait Lender: Debug + Display + Send + Sync {
    /// Says why the protocol's own rules would refuse a move, which its revert would not. The error
    /// becomes the step's [obstacle](Step::obstacle), so it is reported only if the rehearsal fails.
    fn check(&self, _step: Move<'_>) -> Result<()> {
        Ok(())
    }

    fn call(&self, step: Move<'_>) -> Call;

    /// Reads the deposit or the debt that a move changes.
    fn probe(&self, step: Move<'_>) -> Probe;

    /// Reads the health factor, if a withdrawal or a loan could lower it.
    fn health(&self, step: Move<'_>) -> Option<Probe>;

    /// What the owner must have allowed, besides the contract.
    fn venue(&self) -> Option<Address>;

    /// Whether an offer of more than is owed repays the debt, rather than fails.
    fn caps_repayments(&self) -> bool;

    /// The share of this line's value that a liquidation takes, beyond the debt that it repays.
    fn liquidation_penalty(&self, index: usize) -> Bps;
}

#[derive(Clone, Debug)]
pub(crate) struct Account {
    pub(crate) sheet: Sheet,
    pub(crate) lender: Arc<dyn Lender>,
}

impl Account {
    /// The plan of a tool that makes one move.
    pub(crate) async fn plan(
        mut self,
        ctx: &ToolContext,
        view: &View,
        plan: Plan,
        (verb, index): (Verb, usize),
        amount: &AmountOrMax,
    ) -> Result<Plan> {
        let token = &self.sheet.lines[index].token;
        let size = match (verb, amount) {
            (Verb::Withdraw, AmountOrMax::Max) => {
                self.most_out(index, &health_floor(ctx).await?)?
            }
            (Verb::Repay, _) => {
                self.check_owes(index)?;
                self.repayment(index, view.spendable(token, plan.wallet, amount).await?.raw)
            }
            _ => Size::exactly(view.spendable(token, plan.wallet, amount).await?.raw),
        };
        let label = self.label(verb, index, size);
        let plan = self.add(plan, verb, index, size)?;
        let line = &self.sheet.lines[index];
        let outcome = match (verb, amount) {
            (Verb::Supply, _) if !line.is_collateral() => ", where it backs no loan".to_owned(),
            (Verb::Withdraw, AmountOrMax::Max) if !size.is_all => {
                format!(". The other {} cannot come out now", line.show(line.supplied))
            }
            (Verb::Repay, _) if !size.is_all => {
                format!(". {} stays owed", line.show(line.borrowed))
            }
            _ => String::new(),
        };
        Ok(plan.summary(label + &outcome))
    }

    /// All of a deposit that the lender's liquidity and the health `floor` let out.
    pub(crate) fn most_out(&self, index: usize, floor: &Decimal) -> Result<Size> {
        let (line, lender) = (&self.sheet.lines[index], &self.lender);
        if line.is_collateral() {
            self.sheet.check_priced()?;
        }
        let (token, least) = (&line.token, with_margin(&floor.clone().max(1_u32.into())));
        match self.sheet.withdrawable(index, &least) {
            _ if line.supplied.is_zero() => {
                Err(Code::NOTHING_TO_DO.error(format!("The account has no {token} in {lender}.")))
            }
            _ if line.liquidity.is_zero() => Err(self.short_of_liquidity(line)),
            U256::ZERO => Err(NO_COLLATERAL.error(format!(
                "The loan needs all of its {token} to keep a health factor of {floor}. Repay first, \
                 or call `lending_unwind_loop`."
            ))),
            most if most == line.supplied => Ok(Size::all(most)),
            most => Ok(Size::exactly(most)),
        }
    }

    /// As much of a debt as `budget` repays.
    pub(crate) fn repayment(&self, index: usize, budget: U256) -> Size {
        let debt = self.sheet.lines[index].borrowed;
        match budget.cmp(&debt) {
            Ordering::Less => Size::exactly(budget),
            // By the time it is mined this may be too much as an amount, or too little for the shares.
            Ordering::Equal if !self.lender.caps_repayments() && debt > U256::ONE => {
                Size::exactly(budget - U256::ONE)
            }
            _ => Size { at_most: Size::all(debt).at_most.min(budget), ..Size::all(debt) },
        }
    }

    pub(crate) fn check_owes(&self, index: usize) -> Result<()> {
        let (Line { token, borrowed, .. }, lender) = (&self.sheet.lines[index], &self.lender);
        match borrowed.is_zero() {
            true => {
                Err(Code::NOTHING_TO_DO.error(format!("The account owes no {token} to {lender}.")))
            }
            false => Ok(()),
        }
    }

    /// Adds a move to the plan, and enters it in the sheet. A move that is refused changes neither.
    pub(crate) fn add(&mut self, plan: Plan, verb: Verb, index: usize, size: Size) -> Result<Plan> {
        let step = Move { sheet: &self.sheet, index, verb, size };
        let obstacle = self.lender.check(step).err();
        // A move that the balances rule out is never rehearsed. A rule in its way is the deeper cause.
        let after = self.after(step).map_err(|error| obstacle.clone().unwrap_or(error))?;
        let plan = self.declare(plan, step, obstacle).venues(self.lender.venue());
        self.sheet = after;
        Ok(plan)
    }

    /// Fails if the lender's rules are in the way of a move.
    pub(crate) fn check(&self, verb: Verb, index: usize, size: Size) -> Result<()> {
        self.lender.check(Move { sheet: &self.sheet, index, verb, size })
    }

    /// Declares that the plan sells this line to repay a debt, so that the pipeline can weigh its price
    /// against a liquidation.
    pub(crate) fn declare_sale(&self, plan: Plan, index: usize) -> Plan {
        let (verb, size) = (Verb::Withdraw, Size::exactly(U256::ZERO));
        let health = self.lender.health(Move { sheet: &self.sheet, index, verb, size });
        let liquidation_penalty = Some(self.lender.liquidation_penalty(index));
        let plan = Plan { liquidation_penalty, ..plan };
        health.into_iter().fold(plan, |plan, probe| plan.effect(Effect::Health { probe }))
    }

    /// The sheet after a move that the deposit, the liquidity and the collateral allow.
    fn after(&self, step: Move<'_>) -> Result<Sheet> {
        let (Move { index, verb, size, .. }, before) = (step, step.line());
        if verb == Verb::Withdraw && size.now > before.supplied {
            let (held, lender) = (before.show(before.supplied), &self.lender);
            return Err(Code::INSUFFICIENT_BALANCE
                .error(format!("The account has {held} in {lender}. Ask for less, or \"max\".")));
        }
        let mut after = self.sheet.clone();
        let line = &mut after.lines[index];
        line.liquidity = match verb {
            Verb::Supply | Verb::Repay => line.liquidity.saturating_add(size.now),
            Verb::Withdraw | Verb::Borrow => line
                .liquidity
                .checked_sub(size.now)
                .ok_or_else(|| self.short_of_liquidity(before))?,
        };
        let left = |of: U256| if size.is_all { U256::ZERO } else { of.saturating_sub(size.now) };
        match verb {
            Verb::Supply => line.supplied = line.supplied.saturating_add(size.now),
            Verb::Withdraw => line.supplied = left(line.supplied),
            Verb::Borrow => line.borrowed = line.borrowed.saturating_add(size.now),
            Verb::Repay => line.borrowed = left(line.borrowed),
        }
        match verb {
            Verb::Withdraw if before.is_collateral() => check_solvent(&after)?,
            Verb::Borrow => {
                after.check_priced()?;
                if after.owed() > after.credit() {
                    let most = before.show(self.sheet.borrowable(index, &1_u32.into()));
                    return Err(NO_COLLATERAL.error(format!(
                        "The account's collateral carries {most} more at the very most, and the \
                         health floor allows less. Supply collateral first, or borrow less."
                    )));
                }
            }
            _ => {}
        }
        Ok(after)
    }

    fn declare(&self, plan: Plan, step: Move<'_>, obstacle: Option<Error>) -> Plan {
        let (Move { index, verb, size, .. }, token) = (step, *step.line().token.address);
        let (Size { now, at_most, is_all }, probe) = (size, self.lender.probe(step));
        let (least, most) = match is_all {
            true => (now, at_most),
            false => (now.saturating_sub(rounding(now)), now.saturating_add(rounding(now))),
        };
        let change = match verb {
            Verb::Supply => Effect::Holds { probe, token, at_least: signed(least) },
            Verb::Withdraw => Effect::Holds { probe, token, at_least: -signed(most) },
            Verb::Borrow => Effect::Owes { probe, token, at_most: signed(most) },
            Verb::Repay => Effect::Owes { probe, token, at_most: -signed(least) },
        };
        let call =
            Step::new(self.label(verb, index, size), self.lender.call(step)).obstacle(obstacle);
        let plan = plan.effect(change);
        // Paying in needs no health factor, and so works while the oracle is down.
        if matches!(verb, Verb::Supply | Verb::Repay) {
            let draw = Draw { exact: size.is_exact(), ..Draw::exactly(token, at_most) };
            return plan.step(call.draws(draw)).spends(token, at_most);
        }
        let health = self.lender.health(step).map(|probe| Effect::Health { probe });
        health.into_iter().fold(plan.step(call).receives(token, now), Plan::effect)
    }

    fn label(&self, verb: Verb, index: usize, size: Size) -> String {
        let (verb, way) = match verb {
            Verb::Supply => ("Supply", "to"),
            Verb::Withdraw => ("Withdraw", "from"),
            Verb::Borrow => ("Borrow", "from"),
            Verb::Repay => ("Repay", "to"),
        };
        let (all, amount) =
            (if size.is_all { "all " } else { "" }, self.sheet.lines[index].show(size.now));
        format!("{verb} {all}{amount} {way} {}", self.lender)
    }

    fn short_of_liquidity(&self, line: &Line) -> Error {
        let (lender, free) = (&self.lender, line.show(line.liquidity));
        NO_LIQUIDITY.error(format!(
            "Only {free} is free in {lender}: the rest is lent out. Ask for less, or wait."
        ))
    }
}

/// Fails if the sheet could be liquidated, which no lender lets an account bring about.
pub(crate) fn check_solvent(sheet: &Sheet) -> Result<()> {
    sheet.check_priced()?;
    match sheet.cover() < sheet.owed() {
        true => Err(NO_COLLATERAL
            .error("That would leave the loan with a health factor under 1. Repay some first.")),
        false => Ok(()),
    }
}
