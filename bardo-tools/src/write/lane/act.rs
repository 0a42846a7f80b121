//! Decides what a lane does next, and does it.

use bardo_tools_core::{Error, Result};
use bardo_tools_runtime::View;
use bardo_tools_runtime::metrics::Sample;
use bardo_tools_runtime::rehearsal::Gauge;

use super::observe::{is_resolved, settle};
use crate::config::Limit;
use crate::write::ledger::Lane;
use crate::write::outcome::leftover_warning;
use crate::write::script::Role;
use crate::write::{Action, Pipeline, State};

pub(in crate::write) fn too_late() -> Error {
    Limit::DeadlineSeconds.code().error(
        "The action's deadline passed before its next step could be signed. Make a new preview.",
    )
}

impl Pipeline {
    /// Whether this process holds the key of an action, and an endpoint that the owner configured.
    /// If not, it only watches.
    pub(in crate::write) fn can_sign_for(&self, action: &Action) -> bool {
        let holds = |custody: &crate::Custody| {
            (custody.wallet(), custody.sender()) == (action.plan.wallet, action.sender)
        };
        self.custody.as_ref().is_ok_and(holds)
            && self.chain(action.plan.chain_id).is_ok_and(|chain| chain.spec().own_endpoints)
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
            // Now, so that trouble with the next action does not keep this one's outcome back.
            self.ledger.save(lane).await?;
        }
        Ok(())
    }

    /// Sends an action's next transaction, or finds that it has none.
    async fn advance(&self, lane: &mut Lane, index: usize, view: &View) -> Result<()> {
        if lane.actions[index].failure().is_some() {
            lane.actions[index].cut_short("A step was seen to fail, so no later step ran.");
        }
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
                // No cause to stop the action: another process may have the password.
                self.custody()?.unlock().await?;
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
}

/// The next op that is due. After a failure only the cleanup is.
async fn next_op(action: &Action, view: &View) -> Result<Option<usize>> {
    let (failed, ops) = (action.failure().is_some(), &action.appraisal.script.ops);
    for (index, op) in ops.iter().enumerate().skip(action.progress.cursor) {
        let is_due = match op.role {
            // A fill proves that the order was posted, whatever became of the answer.
            Role::Post => !failed && !action.order_is_spent(view).await?,
            Role::Void => {
                failed && action.progress.order.is_some() && !action.order_is_spent(view).await?
            }
            Role::Restore { .. } if action.plan.order.is_some() && !failed => false,
            Role::Restore { .. } if action.progress.txs.is_empty() => false,
            Role::Restore { standing, .. } => {
                let (gauge, wallet) = (Gauge::Allowance(standing.allowance), action.plan.wallet);
                let (contract, question) = gauge.question(view.spec(), wallet);
                let left =
                    gauge.read(&view.read_raw(contract, question).await?, wallet, view.now());
                left.is_none_or(|left| left > standing.amount)
            }
            // The last thing that the token heard was the zeroing, before the step or after it.
            Role::Reinstate { .. } => {
                let landed = action.progress.txs.iter().filter(|tx| tx.succeeded());
                let mut calls = landed.filter_map(|tx| action.op(tx)).flat_map(|op| &op.calls);
                calls.rfind(|call| call.to == op.calls[0].to) == ops[index - 1].calls.first()
            }
            _ => !failed,
        };
        if is_due {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
