//! What an action counts for in the rolling budget.

use alloy_primitives::U256;
use bardo_tools_core::plan::Quantity;
use bardo_tools_core::{Code, Decimal, Result, Token};
use serde::{Deserialize, Serialize};

use super::gas::GasTerms;
use super::{Assets, Bounds, Case, liquidity};
use crate::config::Limit;
use crate::write::policy::Policy;
use crate::write::{AllowKind, Rule};

/// The store counts USD in millionths.
pub(crate) const USD_DECIMALS: u8 = 6;

/// What one action counts for, or all of them in their windows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub(crate) writes: u64,
    /// USD that leaves the wallet, is borrowed or is left approved.
    pub(crate) value: Decimal,
    /// USD lost against the reference price, with the gas of every write but an exit.
    pub(crate) loss: Decimal,
    /// USD of gas for exits.
    pub(crate) exit_gas: Decimal,
    /// Whether it is an exit from a contract that the owner does not know.
    #[serde(default)]
    pub(crate) from_stranger: bool,
    /// For an exit that is yet to be admitted: the least `exit_gas` that it can go ahead with.
    #[serde(skip)]
    pub(crate) least_exit_gas: Option<Decimal>,
}

impl Cost {
    pub(super) fn worst_case(
        case: Case<'_>,
        bounds: &Bounds,
        assets: &Assets,
        gas: &GasTerms,
        exit: bool,
    ) -> Result<Self> {
        let Case { plan, policy, view, .. } = case;
        let loss = bounds.loss(assets, &bounds.worst_changes(), true).unwrap_or_default();
        let loss = (loss - liquidity::never_lost(plan, assets)).max(Decimal::default());
        if exit {
            let mut called =
                plan.contracts().chain(plan.approvals.iter().map(|it| it.allowance.token));
            let is_known = |at| {
                [AllowKind::Venue, AllowKind::Token]
                    .iter()
                    .any(|kind| policy.allows(*kind, view.spec(), at))
            };
            return Ok(Self {
                loss: loss.round(USD_DECIMALS),
                exit_gas: gas.most_usd.round(USD_DECIMALS),
                least_exit_gas: Some(gas.least_usd.round(USD_DECIMALS)),
                from_stranger: !called.all(is_known),
                ..Self::default()
            });
        }
        // Speeding an action up is no new write, and its gas is that action's.
        if plan.replaces.is_some() {
            return Ok(Self::default());
        }
        let approved = plan
            .approvals
            .iter()
            .map(|approval| Quantity { token: approval.allowance.token, raw: approval.amount });
        let outflows: Vec<Quantity> = bounds.outflows().chain(approved).collect();
        let moved = outflows
            .iter()
            .filter(|out| !out.raw.is_zero())
            .map(|out| out.token)
            .chain(bounds.tokens());
        for token in moved.chain([Token::NATIVE]) {
            if assets.value(Quantity { token, raw: U256::ONE }).is_none() {
                let (token, chain) = (assets.name(token), &view.spec().name);
                let why = format!(
                    "{token} has no fresh feed and no deep pool on {chain}, so this cannot be valued."
                );
                policy.refuse(Rule::ReferencePrice, Code::NO_REFERENCE_PRICE, why)?;
            }
        }
        let value: Decimal = outflows.into_iter().filter_map(|out| assets.value(out)).sum();
        policy.within(
            Limit::MaxValuePerTx,
            &value,
            "Use a smaller amount. This action moves, in USD,",
        )?;
        let loss = loss + liquidity::mispricing(plan, assets) + gas.most_usd.clone();
        Ok(Self {
            writes: 1,
            value: value.round(USD_DECIMALS),
            loss: loss.round(USD_DECIMALS),
            ..Self::default()
        })
    }

    /// The cost to reserve on top of what is `spent`, unless a budget refuses it. A budget that it
    /// takes nothing from cannot refuse it, however overdrawn.
    pub(in crate::write) fn admitted(&self, spent: &Self, policy: &Policy) -> Result<Self> {
        if let Some(least) = &self.least_exit_gas {
            let exit_gas = self.admitted_exit_gas(least, &spent.exit_gas, policy)?;
            return Ok(Self { exit_gas, least_exit_gas: None, ..self.clone() });
        }
        let totals = self.by_limit().into_iter().zip(spent.by_limit());
        for ((limit, own), (_, spent)) in totals.filter(|((_, own), _)| !own.is_zero()) {
            let what = "Wait, or do less. With this action the rolling total would be";
            policy.within(limit, &(own + spent), what)?;
        }
        Ok(self.clone())
    }

    /// Only the budget for its gas can refuse an exit. Its loss is counted, and stops other writes.
    fn admitted_exit_gas(
        &self,
        least: &Decimal,
        spent: &Decimal,
        policy: &Policy,
    ) -> Result<Decimal> {
        let limit = Limit::MaxExitGasPerDay;
        let Some(budget) = policy.limit(limit).filter(|_| !least.is_zero()) else {
            return Ok(self.exit_gas.clone());
        };
        // Anyone can deploy a contract that burns gas. That must not use up the way out of real ones.
        let (parts, what) = match self.from_stranger {
            true => {
                (2_u32, "Unknown contracts get half of the gas for exits. Twice the total would be")
            }
            false => (
                1,
                "Wait for cheaper gas. With this exit the day's gas for exits, in USD, may reach",
            ),
        };
        policy.within(limit, &((least + spent) * parts.into()), what)?;
        let left = &budget.checked_div(&parts.into()).unwrap_or_default() - spent;
        Ok(self.exit_gas.clone().min(left.round(USD_DECIMALS)))
    }

    /// Each part, with the limit on its rolling total.
    pub(crate) fn by_limit(&self) -> [(Limit, Decimal); 4] {
        [
            (Limit::MaxWritesPerHour, self.writes.into()),
            (Limit::MaxValuePerDay, self.value.clone()),
            (Limit::MaxLossPerDay, self.loss.clone()),
            (Limit::MaxExitGasPerDay, self.exit_gas.clone()),
        ]
    }
}
