//! Decides what a lane does next, and does it.

use alloy_primitives::{I256, U256};
use alloy_sol_types::SolValue;
use bardo_tools_core::plan::{Approval, Call, Fill};
use bardo_tools_core::{Code, Error, Result};
use bardo_tools_runtime::View;
use bardo_tools_runtime::metrics::Sample;
use bardo_tools_runtime::permit2::{self, IPermit2, PermitDetails, PermitSingle};
use bardo_tools_runtime::rehearsal::{Gauge, SentCall};

use super::observe::{is_resolved, settle};
use super::send::Order;
use crate::config::Limit;
use crate::write::action::leftover_warning;
use crate::write::assess::{Bounds, Case, change_of, perform};
use crate::write::ledger::Lane;
use crate::write::script::{Actor, Role, Script};
use crate::write::{Action, Pipeline, State};

pub(in crate::write) fn too_late() -> Error {
    Limit::DeadlineSeconds.code().error(
        "The action's deadline passed before its next step could be signed. Make a new preview.",
    )
}

impl Pipeline {
    /// Whether this process holds the key of an action. If not, it can only watch it.
    pub(in crate::write) fn can_sign_for(&self, action: &Action) -> bool {
        let holds = |custody: &crate::Custody| {
            (custody.wallet(), custody.sender()) == (action.plan.wallet, action.sender)
        };
        self.custody.as_ref().is_some_and(holds)
    }

    pub(in crate::write) async fn act(&self, lane: &mut Lane, view: &View) -> Result<()> {
        let mut blocked = !lane.pending().flat_map(|action| &action.progress.txs).all(is_resolved);
        for index in 0..lane.actions.len() {
            let action = &lane.actions[index];
            if action.state != State::Pending {
                continue;
            }
            if action.progress.txs.iter().any(|tx| tx.is_in_flight()) {
                self.tend(lane, index, view).await?;
            } else if action.plan.replaces.is_some() {
                self.replace(lane, index, view).await?;
            } else if !action.progress.done
                && (!blocked || action.progress.txs.is_empty() && view.now() > action.plan.deadline)
            {
                self.advance(lane, index, view).await?;
            }
            let action = &mut lane.actions[index];
            // One that this process cannot sign for, and that has not begun, holds nobody up.
            let waits_for_its_key = action.progress.txs.is_empty() && !self.can_sign_for(action);
            blocked |= !action.progress.done && !waits_for_its_key;
            settle(action, view);
        }
        self.ledger.save(lane).await
    }

    /// Sends an action's next transaction, or finds that it has none.
    async fn advance(&self, lane: &mut Lane, index: usize, view: &View) -> Result<()> {
        loop {
            let action = &lane.actions[index];
            let Some(op) = next_op(action, view).await? else {
                lane.actions[index].progress.done = true;
                return Ok(());
            };
            let cleanup =
                Some(action.appraisal.script.ops[op].clone()).filter(|op| op.is_cleanup());
            let sent = if cleanup.is_none() && view.now() > action.plan.deadline {
                self.metrics.record(Sample::CapabilityExpired);
                Err(too_late())
            } else if self.can_sign_for(action) {
                self.send_op(lane, index, op, view).await
            } else {
                return Ok(());
            };
            let progress = &mut lane.actions[index].progress;
            match (sent, cleanup) {
                (Ok(()), _) => return Ok(()),
                (Err(error), _) if error.retryable() => return Err(error),
                (Err(error), None) => progress.stopped = Some(error),
                (Err(_), Some(cleanup)) => {
                    progress.warnings.push(leftover_warning(&cleanup));
                    progress.cursor = op + 1;
                }
            }
        }
    }

    async fn send_op(&self, lane: &mut Lane, index: usize, op: usize, view: &View) -> Result<()> {
        let actor = Actor::Own(self.custody()?);
        let action = &mut lane.actions[index];
        let is_first = action.progress.txs.is_empty();
        let is_step = matches!(action.appraisal.script.ops[op].role, Role::Step { .. });
        if (is_first || is_step) && action.appraisal.rehearsed_on != Some(view.block().hash) {
            action.appraisal.script = self.rehearse_rest(action, op, actor, view).await?;
        }

        let action = &lane.actions[index];
        let planned = &action.appraisal.script.ops[op];
        let call = match &planned.role {
            Role::Step { index: step, at, permits } if !permits.is_empty() => {
                let signed = self.sign_permits(lane, index, permits, view).await?;
                let permitted =
                    action.plan.steps[*step].permitted.as_ref().ok_or_else(malformed)?;
                let data = permit2::fill_in(permitted, &signed)?;
                SentCall { from: action.sender, call: Call { data, ..planned.calls[*at].clone() } }
            }
            _ => actor.send(view.spec(), planned.calls.clone())?.pop().ok_or_else(malformed)?,
        };
        let order = Order {
            call,
            nonce: None,
            outbid: None,
            cancels: false,
            unwinds: planned.is_cleanup(),
        };
        let (nonce, attempt) = self.sign(lane, index, order, view).await?;
        self.launch(lane, index, Some(op), nonce, attempt).await
    }

    /// The script as it stands now, rehearsed from `op` on. Before the first transaction it is
    /// written anew, since allowances may have changed while the action waited.
    async fn rehearse_rest(
        &self,
        action: &Action,
        op: usize,
        actor: Actor<'_>,
        view: &View,
    ) -> Result<Script> {
        let (plan, landed) = (&action.plan, action.landed());
        let mut script = match action.progress.txs.is_empty() {
            true => Script::write(view, plan, actor, &[]).await?,
            false => action.appraisal.script.clone(),
        };
        let next = &mut script.ops[op];
        if let Role::Step { index, at, .. } = next.role {
            let received = |fill: &Fill| {
                let own = Gauge::Balance { account: plan.wallet, token: fill.token };
                change_of(&landed, &own).max(I256::ZERO).into_raw().min(fill.at_most)
            };
            let mut data = next.calls[at].data.to_vec();
            for fill in &plan.steps[index].fills {
                let word = data
                    .get_mut(fill.at..)
                    .and_then(|rest| rest.get_mut(..32))
                    .ok_or_else(malformed)?;
                word.copy_from_slice(&received(fill).abi_encode());
            }
            next.calls[at].data = data.into();
        }
        let policy = self.policy(&action.waived).await?;
        let (tagged_exit, by_owner) = (action.tagged_exit, action.by_owner);
        let case = Case {
            plan,
            view,
            policy: &policy,
            actor,
            lane: &[],
            tagged_exit,
            by_owner,
            just_planned: false,
        };
        Ok(perform(case, &Bounds::of(plan), script, op, Vec::new(), &landed).await?.script)
    }

    async fn sign_permits(
        &self,
        lane: &Lane,
        index: usize,
        permits: &[Approval],
        view: &View,
    ) -> Result<Vec<permit2::SignedPermit>> {
        let (plan, contract) = (&lane.actions[index].plan, view.spec().contract("permit2")?);
        let current = permits.iter().map(|Approval { allowance, .. }| {
            view.read(
                contract,
                IPermit2::allowanceCall {
                    owner: plan.wallet,
                    token: allowance.token,
                    spender: allowance.spender,
                },
            )
        });
        let mut signed = Vec::new();
        for (approval, current) in
            permits.iter().zip(futures_util::future::try_join_all(current).await?)
        {
            let details = PermitDetails {
                token: approval.allowance.token,
                amount: approval.amount.saturating_to(),
                expiration: U256::from(approval.expiration).saturating_to(),
                nonce: current.nonce,
            };
            let permit = PermitSingle {
                details,
                spender: approval.allowance.spender,
                sigDeadline: U256::from(plan.deadline),
            };
            let capability = self.mint(lane.committed(index), false).await?;
            signed.push(self.custody()?.sign_permit(capability, permit, contract).await?);
        }
        Ok(signed)
    }
}

/// The next op that is due. After a failure only the cleanup is.
async fn next_op(action: &Action, view: &View) -> Result<Option<usize>> {
    let (failed, last) = (action.failure().is_some(), action.progress.txs.last());
    for (index, op) in action.appraisal.script.ops.iter().enumerate().skip(action.progress.cursor) {
        let is_due = match op.role {
            Role::Restore { standing, .. } if last.is_some() => {
                let gauge = Gauge::Allowance(standing.allowance);
                let (contract, question) = gauge.question(view.spec(), action.plan.wallet);
                let left = gauge.read(
                    &view.read_raw(contract, question).await?,
                    action.plan.wallet,
                    view.now(),
                );
                left.is_none_or(|left| left > standing.amount)
            }
            Role::Restore { .. } => false,
            Role::Reinstate { .. } => {
                last.is_some_and(|tx| tx.op == index.checked_sub(1) && tx.succeeded())
            }
            _ => !failed,
        };
        if is_due {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn malformed() -> Error {
    Code::INTERNAL.error("The plan's calldata does not fit its own description.")
}
