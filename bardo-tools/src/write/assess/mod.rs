//! Steps 1 to 3: policy, rehearsal and value. They run for the preview, and again for the commit.

mod allowlists;
mod assets;
mod bounds;
mod budget;
mod debt_sale;
mod fills;
mod gas;
mod health;
mod later;
mod liquidity;
mod prices;
mod rehearse;

use alloy_primitives::{B256, U256};
use bardo_tools_core::plan::{SignedAmount, Tally};
use bardo_tools_core::{Plan, Result, ToolContext};
use bardo_tools_runtime::View;
use bardo_tools_runtime::rehearsal::signed;
use futures_util::{FutureExt, try_join};
use serde::{Deserialize, Serialize};

pub(super) use self::assets::Assets;
pub(super) use self::bounds::{Bound, Bounds, change_of};
pub(crate) use self::budget::{Cost, USD_DECIMALS};
pub(super) use self::fills::fill;
pub(super) use self::gas::FeeCaps;
use self::gas::GasBill;
pub(super) use self::liquidity::mispricing;
use self::prices::Measured;
use self::rehearse::Performance;
pub(super) use self::rehearse::perform;
use super::Action;
use super::policy::Policy;
use super::script::{Actor, Script};

/// A plan to be judged, and its circumstances.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub(super) plan: &'a Plan,
    pub(super) view: &'a View,
    pub(super) policy: &'a Policy,
    pub(super) actor: Actor<'a>,
    /// The lane's actions. What is not mined of them is rehearsed first.
    pub(super) lane: &'a [Action],
    pub(super) tagged_exit: bool,
    pub(super) by_owner: bool,
    /// Whether the plan was made at this very block, so that its floors can be judged.
    pub(super) just_planned: bool,
}

/// What the pipeline keeps of an assessment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Appraisal {
    pub(super) script: Script,
    /// The block that the script was written on, if no unmined call came before it.
    pub(super) written_on: Option<B256>,
    pub(super) exit: bool,
    pub(super) assets: Assets,
    /// The worst case, which a commit reserves.
    pub(super) reserved: Cost,
    pub(super) caps: FeeCaps,
    /// The most native coin that it takes from the sender, fees included.
    pub(super) coin: U256,
}

impl Appraisal {
    /// Fits it into the budgets, on top of what is `spent`. An exit may sign for all the gas that it
    /// has reserved.
    pub(super) fn admit(&mut self, spent: &Cost, policy: &Policy) -> Result<()> {
        self.reserved = self.reserved.admitted(spent, policy)?;
        let exit_gas = self.assets.wei_for(&self.reserved.exit_gas);
        self.caps = self.caps.allowing(exit_gas.unwrap_or_default());
        Ok(())
    }
}

/// Refuses the plan, or says what it will do.
pub(super) async fn assess(ctx: &ToolContext, case: Case<'_>) -> Result<(Appraisal, Tally)> {
    let Case { plan, view, policy, .. } = case;
    let bounds = Bounds::of(plan);

    // 1. Policy.
    let exit = allowlists::is_exit(case, &bounds);
    policy.halt.iter().try_for_each(|halt| halt.check(plan, exit, case.by_owner))?;
    prices::check_terms(case, exit)?;
    liquidity::check_swings(case)?;
    if !exit {
        allowlists::check(case, &bounds)?;
    }
    let settles_later = later::check(ctx, case).await?;

    // 2. Rehearse. The reads that the other steps need share its round trips.
    let (performance, assets, funds, ()) = try_join!(
        // A token's tax also fails the rehearsal. Its check names the cause, so that goes first.
        rehearse::whole_plan(case, &bounds).map(Ok),
        Assets::price(ctx, view, plan, &bounds),
        gas::Funds::read(case),
        prices::check_tokens(ctx, case, exit),
    )?;
    let performance = performance?;
    let changes = performance.changes();

    // 3. Value.
    let bill = GasBill::of(case, &performance, &funds).await?;
    let coin = funds.check(case, &bounds, &bill, exit)?;
    let measured = Measured { bounds: &bounds, changes: &changes, readings: &performance.readings };
    match prices::check_against_reference(case, measured, &assets) {
        Err(refusal) if exit => {
            Box::pin(debt_sale::check(ctx, case, measured, &assets, refusal)).await?
        }
        checked => checked?,
    }
    prices::check_floors(case, measured)?;
    let gas = bill.check(policy, &assets, exit.then(|| gas::rescued(case, &bounds, &assets)))?;
    let (reserved, caps) = (Cost::worst_case(case, &bounds, &assets, &gas, exit)?, gas.caps);

    let expected = Tally {
        balance_changes: assets.balance_changes(&changes, Some(&bounds)),
        other_changes: performance
            .readings
            .iter()
            .filter_map(|r| assets.other_change(r, &bounds))
            .chain(settles_later)
            .collect(),
        gas_used: bill.gas,
        fee: SignedAmount::new(signed(bill.expected), 18),
        verified: true,
    };
    let Performance { script, on_top_of_others, .. } = performance;
    let written_on = (!on_top_of_others).then_some(view.block().hash);
    Ok((Appraisal { script, written_on, exit, assets, reserved, caps, coin }, expected))
}
