//! Writes a plan's script: puts the approvals around each step, in the style that the wallet allows.
//!
//! An allowance ends where it started. One that stands, for an open order say, is raised by what a
//! step draws, not used up.

use std::collections::{BTreeSet, HashMap};

use alloy_primitives::{Address, U256};
use bardo_tools_core::Result;
use bardo_tools_core::plan::{Allowance, Approval, Call, Intent, Order, Quantity, Step};
use bardo_tools_runtime::View;
use bardo_tools_runtime::orders::decode_order;
use bardo_tools_runtime::permit2::approval_call;
use bardo_tools_runtime::rehearsal::{Gauge, SentCall};
use futures_util::future::try_join;

use super::Actor;
use super::standing::{Standing, for_orders, from_zero_only, needs, standing};
use crate::appraisal::{Op, Role, Script};

/// An allowance this large was meant to be unlimited. It is used as it is.
const UNLIMITED: U256 = U256::ONE.wrapping_shl(159);

/// The script for `plan`, with the allowances that there will be after the `earlier` calls.
pub(crate) async fn write_script(
    view: &View,
    plan: &Intent,
    actor: Actor<'_>,
    earlier: &[SentCall],
) -> Result<Script> {
    let (standing, style) =
        try_join(standing(view, plan, earlier), Style::of(view, plan, actor)).await?;
    let permit2 = view.spec().find_contract("permit2").unwrap_or_default();
    let mut writer = Writer { permit2, deadline: plan.deadline, style, ..Writer::default() };
    let script = writer.write(plan, standing.clone())?;
    if writer.overwritten.is_empty() {
        return Ok(script);
    }
    writer.from_zero_only = from_zero_only(view, plan.wallet, &writer.overwritten).await?;
    writer.write(plan, standing)
}

/// How a step gets its allowances.
#[derive(Clone, Copy, Default, PartialEq)]
enum Style {
    /// A transaction for each.
    #[default]
    Plain,
    /// A transaction for each of the token's own, and a signature for each of Permit2's.
    Permits,
    /// All in one transaction with the step.
    Batch,
}

impl Style {
    async fn of(view: &View, plan: &Intent, actor: Actor<'_>) -> Result<Self> {
        let takes_permits = plan.steps.iter().any(|step| step.permitted.is_some());
        Ok(match actor {
            Actor::Own(custody) if custody.sender() != plan.wallet => Self::Batch,
            // Permit2 asks an account with code, an EIP-7702 one too, to judge the signature itself.
            Actor::Own(_) if takes_permits && view.code(plan.wallet).await?.is_empty() => {
                Self::Permits
            }
            _ => Self::Plain,
        })
    }
}

#[derive(Default)]
struct Writer {
    permit2: Address,
    deadline: u64,
    style: Style,
    from_zero_only: Vec<Address>,
    /// Tokens whose allowance the script changes from one amount to another, neither zero.
    overwritten: Vec<Address>,
}

impl Writer {
    fn write(&mut self, plan: &Intent, mut standing: Standing) -> Result<Script> {
        let mut ops = Vec::new();
        for &approval in &plan.approvals {
            let before =
                standing.insert(approval.allowance, approval).map_or(U256::ZERO, |old| old.amount);
            ops.extend(self.set(before, approval, Role::Prepare, Role::Approve(approval)));
        }
        if let Some(order) = plan.order() {
            ops.extend(self.place(order, &mut standing)?);
        }
        let mut ceilings: HashMap<_, _> =
            standing.iter().map(|(of, left)| (*of, left.amount)).collect();
        for (index, step) in plan.steps.iter().enumerate() {
            ops.extend(self.step(index, step, &standing, &mut ceilings));
        }
        // A step that calls the token may have revoked it all, which this must not undo.
        let is_called = |token| plan.steps.iter().any(|step| step.call.to == token);
        let released: BTreeSet<_> = plan.releases.iter().map(|release| release.token).collect();
        for token in released.into_iter().filter(|token| !is_called(*token)) {
            let of_token = plan.releases.iter().filter(|release| release.token == token);
            let raw = of_token.map(|release| release.raw).fold(U256::ZERO, U256::saturating_add);
            ops.extend(self.adjust(token, |amount| amount.saturating_sub(raw), &mut standing));
        }
        let mut ceilings: Vec<_> = ceilings.into_iter().collect();
        ceilings.sort_by_key(|(of, _)| (of.token, of.spender, of.permit2));
        Ok(Script { ops, ceilings })
    }

    /// Adds the order's amount to what stands. Only a failure takes it back.
    fn place(&mut self, order: &Order, standing: &mut Standing) -> Result<Vec<Op>> {
        let cancel = decode_order(&order.encoded)?.cancellation(self.permit2);
        let mut ops = vec![
            Op { label: "Post the order".into(), calls: Vec::new(), role: Role::Post },
            Op { label: "Cancel the order".into(), calls: vec![cancel], role: Role::Void },
        ];
        let Quantity { token, raw } = order.sells;
        let before = standing[&for_orders(token, self.permit2)];
        ops.splice(..0, self.adjust(token, |amount| amount.saturating_add(raw), standing));
        let raised = standing[&before.allowance];
        if raised != before {
            ops.extend(self.restore(raised.amount, before, false));
        }
        Ok(ops)
    }

    /// Changes, for good, what stands approved for the orders that sell `token`.
    fn adjust(
        &mut self,
        token: Address,
        change: impl Fn(U256) -> U256,
        standing: &mut Standing,
    ) -> Vec<Op> {
        let before = standing[&for_orders(token, self.permit2)];
        let after = Approval { amount: change(before.amount), ..before };
        if before.amount >= UNLIMITED || after == before {
            return Vec::new();
        }
        standing.insert(after.allowance, after);
        self.set(before.amount, after, Role::Prepare, Role::Approve(after))
    }

    fn step(
        &mut self,
        index: usize,
        step: &Step,
        standing: &Standing,
        ceilings: &mut HashMap<Allowance, U256>,
    ) -> Vec<Op> {
        // A fill's offset is into the plain calldata.
        let signs =
            self.style == Style::Permits && step.permitted.is_some() && step.fills.is_empty();
        let (mut before, mut permits, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for (allowance, amount, exact) in needs(step, self.permit2) {
            let standing = standing[&allowance];
            let unlimited = standing.amount >= UNLIMITED;
            let amount =
                if unlimited { standing.amount } else { standing.amount.saturating_add(amount) };
            let raised =
                Approval { allowance, amount, expiration: standing.expiration.max(self.deadline) };
            if signs && allowance.permit2 {
                permits.push(raised);
            } else if !unlimited {
                before.extend(self.set(standing.amount, raised, Role::Prepare, Role::Prepare));
            }
            if allowance.permit2 && standing.amount.is_zero() && self.style != Style::Batch {
                // What is left lapses at the deadline, so it is not worth a transaction.
                ceilings.insert(allowance, if exact { ceilings[&allowance] } else { amount });
            } else if !unlimited {
                after.extend(self.restore(amount, standing, !exact));
            }
        }

        let mut calls: Vec<Call> = permits.iter().map(|permit| self.call(*permit)).collect();
        if self.style == Style::Batch {
            // A batch fails whole, so nothing needs taking back after a failure.
            calls.extend(before.drain(..).flat_map(|op| op.calls));
            after.retain(Op::is_expected);
        }
        let role = Role::Step { index, at: calls.len(), permits };
        calls.push(step.call.clone());
        if self.style == Style::Batch {
            calls.extend(after.drain(..).flat_map(|op| op.calls));
        }
        before.push(Op { label: step.label.clone(), calls, role });
        [before, after].concat()
    }

    fn restore(&mut self, from: U256, standing: Approval, expected: bool) -> Vec<Op> {
        let restore = Role::Restore { standing, expected };
        let mut ops = self.set(from, standing, restore.clone(), Role::Reinstate { expected });
        ops[0].role = restore;
        ops
    }

    /// Changes an allowance: in one transaction, or in two by way of zero.
    fn set(&mut self, from: U256, to: Approval, zeroing: Role, setting: Role) -> Vec<Op> {
        let overwrites = !to.allowance.permit2 && !from.is_zero() && !to.amount.is_zero();
        if overwrites && !self.overwritten.contains(&to.allowance.token) {
            self.overwritten.push(to.allowance.token);
        }
        let op = |approval: Approval, role| {
            let verb = if approval.amount.is_zero() { "Revoke" } else { "Set" };
            Op {
                label: format!("{verb} {}", Gauge::Allowance(approval.allowance)),
                calls: vec![self.call(approval)],
                role,
            }
        };
        let by_way_of_zero = overwrites && self.from_zero_only.contains(&to.allowance.token);
        let zero = by_way_of_zero.then(|| op(Approval { amount: U256::ZERO, ..to }, zeroing));
        zero.into_iter().chain([op(to, setting)]).collect()
    }

    fn call(&self, approval: Approval) -> Call {
        approval_call(self.permit2, approval)
    }
}
