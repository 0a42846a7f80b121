//! Rehearses a transaction just as it will be signed, prices it, and signs it. Nothing leaves this
//! process.

use alloy_consensus::TxEip1559;
use alloy_primitives::U256;
use bardo_tools_core::plan::{Approval, Call};
use bardo_tools_core::{Code, Error, Result};
use bardo_tools_runtime::chain::fees::with_margin;
use bardo_tools_runtime::clock;
use bardo_tools_runtime::metrics::Sample;
use bardo_tools_runtime::permit2::{self, IPermit2, PermitDetails, PermitSingle, SignedPermit};
use bardo_tools_runtime::rehearsal::SentCall;
use futures_util::future::try_join_all;
use futures_util::{join, try_join};

use super::Driver;
use crate::action::Attempt;
use crate::appraisal::{Bounds, Role, Script};
use crate::assess::{Actor, Case, Simulation, fill, simulate, write_script};
use crate::custody::Capability;
use crate::lane::{Event, Job, Reissue, Signed};

impl Driver<'_> {
    pub(super) async fn sign(&mut self, by: usize, job: Job) -> Event {
        if let Err(error) = async { self.backend.custody()?.unlock().await }.await {
            tracing::warn!(%error, action = self.lane[by].id, "it waits for a process with the key");
            self.is_locked = true;
            return Event::Ready;
        }
        let mut script = None;
        let signed = match &job {
            Job::Op(op) => self.sign_op(by, *op, &mut script).await,
            Job::Reissue(reissue) => {
                let (call, unrehearsed) =
                    (reissue.call.clone(), async { Ok(Simulation::default()) });
                self.sign_call(by, call, Some(reissue), reissue.unwinds, unrehearsed).await
            }
        };
        let script = script.filter(|script| *script != self.lane[by].appraisal.script);
        Event::Signed { by, job, signed: signed.map(Box::new), script }
    }

    /// Leaves in `script` the action's script as the op was signed.
    async fn sign_op(&self, by: usize, op: usize, script: &mut Option<Script>) -> Result<Signed> {
        let (action, view) = (&self.lane[by], &self.view);
        let actor = Actor::Own(self.backend.custody()?);
        // Allowances may have changed while it waited.
        let script = script.insert(match action.appraisal.written_on {
            hash if action.has_begun() || hash == Some(view.block().hash) => {
                action.appraisal.script.clone()
            }
            _ => write_script(view, &action.plan, actor, &[]).await?,
        });
        if script.ops[op].role == Role::Post {
            return self.sign_order(by).await.map(Signed::Order);
        }
        let landed = action.landed();
        fill(&action.plan, &mut script.ops[op], &landed)?;

        let (planned, mut permitted) = (&script.ops[op], script.clone());
        if let Role::Step { index, at, permits } = &planned.role
            && !permits.is_empty()
        {
            let blanks = action.plan.steps[*index].permitted.as_ref().ok_or_else(malformed)?;
            let data = permit2::fill_in(blanks, &self.sign_permits(by, permits).await?)?;
            permitted.ops[op].calls = vec![Call { data, ..planned.calls[*at].clone() }];
        }
        let sent = actor
            .send(view.spec(), permitted.ops[op].calls.clone())?
            .pop()
            .ok_or_else(malformed)?;

        // The rest of the script, with what has landed, is held to the plan's effects.
        let rehearsal = async {
            if action.has_begun() && !matches!(planned.role, Role::Step { .. }) {
                return Ok(Simulation::default());
            }
            let policy = self.backend.policy(&action.waived).await?;
            let (case, bounds) = (Case::of(action, view, &policy, actor), Bounds::of(&action.plan));
            simulate(case, &bounds, permitted, op, Vec::new(), &landed).await
        };
        self.sign_call(by, sent.call, None, planned.is_cleanup(), Box::pin(rehearsal)).await
    }

    /// The rehearsal shares one round trip with the reads of gas, fees and nonce.
    async fn sign_call(
        &self,
        by: usize,
        call: Call,
        reissue: Option<&Reissue>,
        unwinds: bool,
        rehearsal: impl Future<Output = Result<Simulation>>,
    ) -> Result<Signed> {
        let (action, view) = (&self.lane[by], &self.view);
        let sent = SentCall { from: action.sender, call };
        let reads = async {
            let (estimate, data_fee) = (view.estimate_gas(&sent), view.data_fee(&sent.call.data));
            try_join!(estimate, view.gas_price(), data_fee, self.nonce_for(reissue))
        };
        // If both fail, the rehearsal says better why.
        let (rehearsed, reads) = join!(rehearsal, reads);
        let (rehearsed, (estimated, price, data_fee, nonce)) = (rehearsed?, reads?);
        // Either can be too low. An estimate runs at the last block's time, where a contract may
        // overwrite a checkpoint that it must later append. A rehearsal's gas is net of refunds,
        // which can use up a whole margin.
        let gas = with_margin(estimated.max(with_margin(rehearsed.first_gas())));
        let gas_limit = gas.max(reissue.map_or(0, |it| it.least_gas));
        // A revocation or a cancellation has a gas allowance of its own.
        let paid = if unwinds { U256::ZERO } else { action.fees_paid() }.saturating_add(data_fee);
        let fees = match (reissue, action.appraisal.caps) {
            (Some(reissue), caps) => reissue.offer(caps, price, gas_limit, paid)?,
            (None, caps) => caps.offer(price, gas_limit, paid, None)?,
        };

        let call = sent.call;
        let transaction = TxEip1559 {
            nonce,
            gas_limit,
            max_fee_per_gas: fees.max_fee.saturating_to(),
            max_priority_fee_per_gas: fees.tip.saturating_to(),
            to: call.to.into(),
            value: call.value,
            input: call.data.clone(),
            ..TxEip1559::default()
        };
        let capability = self.capability(by, unwinds).await?;
        let signed = self.backend.custody()?.sign_transaction(capability, transaction).await?;
        let (signed_at, cancels) = (clock::now(), reissue.is_some_and(|it| it.cancels));
        let attempt = Attempt {
            hash: signed.hash,
            raw: signed.raw,
            call,
            fees,
            gas_limit,
            signed_at,
            cancels,
        };
        Ok(Signed::Tx { nonce, attempt, baseline: rehearsed.baseline(&Bounds::of(&action.plan)) })
    }

    /// A new transaction comes after whatever the key has sent from elsewhere. The count at the
    /// view's block keeps a lagging node from handing out a nonce that is spent.
    async fn nonce_for(&self, reissue: Option<&Reissue>) -> Result<u64> {
        if let Some(reissue) = reissue {
            return Ok(reissue.nonce);
        }
        let (view, sender) = (&self.view, self.lane.id.sender);
        try_join!(view.nonce(sender), view.nonce_at(sender, "pending"))
            .map(|(mined, pending)| mined.max(pending))
    }

    async fn sign_permits(&self, by: usize, permits: &[Approval]) -> Result<Vec<SignedPermit>> {
        let (plan, contract) = (&self.lane[by].plan, self.view.spec().contract("permit2")?);
        let current = permits.iter().map(|Approval { allowance, .. }| {
            let (owner, token, spender) = (plan.wallet, allowance.token, allowance.spender);
            self.view.read(contract, IPermit2::allowanceCall { owner, token, spender })
        });
        let mut signed = Vec::new();
        for (approval, current) in permits.iter().zip(try_join_all(current).await?) {
            let details = PermitDetails {
                token: approval.allowance.token,
                amount: approval.amount.saturating_to(),
                expiration: U256::from(approval.expiration).saturating_to(),
                nonce: current.nonce,
            };
            let (spender, deadline) = (approval.allowance.spender, U256::from(plan.deadline));
            let permit = PermitSingle { details, spender, sigDeadline: deadline };
            let (capability, message) =
                (self.capability(by, false).await?, permit2::Message::of(&permit));
            let signature =
                self.backend.custody()?.sign_permit(capability, &message, contract).await?;
            signed.push(SignedPermit { permit, signature });
        }
        Ok(signed)
    }

    /// The halt is read afresh for each signature.
    pub(super) async fn capability(&self, by: usize, unwinds: bool) -> Result<Capability> {
        let policy = self.backend.policy(&[]).await?;
        let capability = Capability::mint(self.lane.committed(by), &policy, unwinds)?;
        self.backend.metrics.record(Sample::CapabilityMinted);
        Ok(capability)
    }
}

fn malformed() -> Error {
    Code::INTERNAL.error("The plan's calldata does not fit its own description.")
}
