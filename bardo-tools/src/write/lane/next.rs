//! Makes the transaction for an action's next op, and rehearses it just as it will be signed.

use alloy_primitives::U256;
use bardo_tools_core::plan::{Approval, Call};
use bardo_tools_core::{Code, Error, Result};
use bardo_tools_runtime::View;
use bardo_tools_runtime::permit2::{self, IPermit2, PermitDetails, PermitSingle};
use futures_util::future::try_join_all;

use super::send::Order;
use crate::write::assess::{Bounds, Case, fill, perform};
use crate::write::ledger::Lane;
use crate::write::script::{Actor, Role, Script};
use crate::write::{Action, Pipeline};

impl Pipeline {
    pub(super) async fn send_op(
        &self,
        lane: &mut Lane,
        index: usize,
        op: usize,
        view: &View,
    ) -> Result<()> {
        let (actor, action) = (Actor::Own(self.custody()?), &mut lane.actions[index]);
        let is_first = action.progress.txs.is_empty() && action.progress.order.is_none();
        // Allowances may have changed while it waited.
        if is_first && action.appraisal.written_on != Some(view.block().hash) {
            action.appraisal.script = Script::write(view, &action.plan, actor, &[]).await?;
        }
        if action.appraisal.script.ops[op].role == Role::Post {
            return self.post(lane, index, op, view).await;
        }
        let landed = action.landed();
        fill(&action.plan, &mut action.appraisal.script.ops[op], &landed)?;

        let action = &lane.actions[index];
        let (planned, mut script) =
            (&action.appraisal.script.ops[op], action.appraisal.script.clone());
        if let Role::Step { index: step, at, permits } = &planned.role
            && !permits.is_empty()
        {
            let signed = self.sign_permits(lane, index, permits, view).await?;
            let permitted = action.plan.steps[*step].permitted.as_ref().ok_or_else(malformed)?;
            let data = permit2::fill_in(permitted, &signed)?;
            script.ops[op].calls = vec![Call { data, ..planned.calls[*at].clone() }];
        }
        let call =
            actor.send(view.spec(), script.ops[op].calls.clone())?.pop().ok_or_else(malformed)?;
        let unwinds = planned.is_cleanup();
        let order =
            Order { call, nonce: None, outbid: None, least_gas: 0, cancels: false, unwinds };

        let rehearsal = async {
            match is_first || matches!(planned.role, Role::Step { .. }) {
                true => self.rehearse_rest(action, script, op, actor, view).await,
                false => Ok(0),
            }
        };
        let draft = self.draft_beside(rehearsal, action, order, view).await?;
        let (nonce, attempt) = self.sign(lane, index, draft).await?;
        self.launch(lane, index, Some(op), nonce, attempt).await
    }

    /// Holds the script from `op` on, together with what has landed, to the plan's effects. Gives
    /// the gas that `op` used.
    async fn rehearse_rest(
        &self,
        action: &Action,
        script: Script,
        op: usize,
        actor: Actor<'_>,
        view: &View,
    ) -> Result<u64> {
        let Action { ref plan, tagged_exit, by_owner, .. } = *action;
        let policy = &self.policy(&action.waived).await?;
        let case = Case {
            plan,
            view,
            policy,
            actor,
            lane: &[],
            tagged_exit,
            by_owner,
            just_planned: false,
        };
        let (bounds, landed) = (Bounds::of(plan), action.landed());
        Ok(perform(case, &bounds, script, op, Vec::new(), &landed).await?.first_gas())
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
        for (approval, current) in permits.iter().zip(try_join_all(current).await?) {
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

fn malformed() -> Error {
    Code::INTERNAL.error("The plan's calldata does not fit its own description.")
}
