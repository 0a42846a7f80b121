//! What happens to a transaction that is not mined: it is sent again, sped up or cancelled.

use alloy_primitives::{Address, U256, address};
use bardo_tools_core::plan::{Call, Replacement};
use bardo_tools_core::{Code, Result};
use bardo_tools_runtime::chain::fees::Fees;
use bardo_tools_runtime::rehearsal::SentCall;
use bardo_tools_runtime::{View, clock};

use super::act::too_late;
use super::send::Order;
use crate::write::action::{Attempt, Tx};
use crate::write::ledger::Lane;
use crate::write::{Action, Pipeline};

const NOT_IN_FLIGHT: Code = Code::new("VALIDATION_NOT_IN_FLIGHT");

/// Seconds before the first repeat of a broadcast. Each later one waits that much longer.
const REBROADCAST_AFTER: u64 = 3;
/// Seconds after which a revocation or a cancellation that is stuck gets higher fees.
const RAISE_AFTER: u64 = 60;

/// What a cancellation does. It is not to the sender: private endpoints take that for a request to
/// drop the original, and never mine it, and an account with code may refuse it.
fn nothing() -> Call {
    Call::payment(address!("0x000000000000000000000000000000000000dEaD"), U256::ZERO)
}

/// A transaction that takes the place of another.
pub(in crate::write) struct Reissue {
    pub(in crate::write) call: SentCall,
    /// Whether it would cancel the owner's own transaction, or a cleanup.
    pub(in crate::write) needs_owner: bool,
    nonce: u64,
    outbid: Fees,
    least_gas: u64,
    cancels: bool,
    /// The action and the transaction that it replaces, if the nonce is one of ours.
    target: Option<(usize, usize)>,
}

impl Reissue {
    pub(in crate::write) async fn of(
        replacement: &Replacement,
        lane: &[Action],
        view: &View,
        sender: Address,
    ) -> Result<Self> {
        let found = find_in_flight(replacement, lane);
        let nothing = SentCall { from: sender, call: nothing() };
        match (found, replacement) {
            (Some((target, action, tx)), _) => {
                let Attempt { call, fees, gas_limit, cancels, .. } = tx.latest();
                let cancels =
                    *cancels || tx.abandoned || !matches!(replacement, Replacement::SpeedUp(_));
                if !cancels && !action.is_cleanup(tx) && view.now() > action.plan.deadline {
                    return Err(too_late());
                }
                let call =
                    if cancels { nothing } else { SentCall { from: sender, call: call.clone() } };
                let needs_owner = !matches!(replacement, Replacement::SpeedUp(_))
                    && (action.by_owner || action.is_cleanup(tx));
                Ok(Self {
                    call,
                    needs_owner,
                    nonce: tx.nonce,
                    outbid: *fees,
                    least_gas: if cancels { 0 } else { *gas_limit },
                    cancels,
                    target: Some(target),
                })
            }
            // A later nonce would wait behind the gap for ever, and hold up the lane.
            (None, &Replacement::CancelNonce(nonce)) if nonce == view.nonce(sender).await? => {
                // What it offered is not known. One that is stuck offered less than today's fees.
                let ours = lane
                    .iter()
                    .flat_map(|action| &action.progress.txs)
                    .rfind(|tx| tx.nonce == nonce);
                let outbid = ours.map_or(view.gas_price().await?.fees(), |tx| tx.latest().fees);
                Ok(Self {
                    call: nothing,
                    needs_owner: false,
                    nonce,
                    outbid,
                    least_gas: 0,
                    cancels: true,
                    target: None,
                })
            }
            (None, _) => Err(NOT_IN_FLIGHT.error(
                "No such transaction is waiting to be mined. `wallet_get_pending` lists those \
                 that are, and the next nonce.",
            )),
        }
    }
}

impl Pipeline {
    /// Sends the one transaction of a speed-up or a cancellation. It goes ahead of the queue.
    pub(super) async fn replace(&self, lane: &mut Lane, index: usize, view: &View) -> Result<()> {
        let action = &lane.actions[index];
        if action.progress.txs.is_empty() && action.progress.stopped.is_none() {
            if view.now() <= action.plan.deadline {
                if !self.can_sign_for(action) {
                    return Ok(());
                }
                self.custody()?.unlock().await?;
            }
            match self.send_replacement(lane, index, view).await {
                Err(error) if !error.retryable() => {
                    lane.actions[index].progress.stopped = Some(error)
                }
                sent => return sent,
            }
        }
        lane.actions[index].progress.done = true;
        Ok(())
    }

    async fn send_replacement(&self, lane: &mut Lane, index: usize, view: &View) -> Result<()> {
        let Action { plan, sender, .. } = &lane.actions[index];
        let replacement =
            plan.replaces.as_ref().filter(|_| view.now() <= plan.deadline).ok_or_else(too_late)?;
        let Reissue { call, nonce, outbid, least_gas, cancels, target, .. } =
            Reissue::of(replacement, &lane.actions, view, *sender).await?;
        let order = Order {
            call,
            nonce: Some(nonce),
            outbid: Some(outbid),
            least_gas,
            cancels,
            unwinds: cancels,
        };
        let draft = self.draft(&lane.actions[index], order, view).await?;
        let (_, attempt) = self.sign(lane, index, draft).await?;
        if let Some((original, position)) = target {
            let original = &mut lane.actions[original];
            original.progress.txs[position].attempts.push(attempt.clone());
            if cancels {
                original.cut_short("It was cancelled, so no later step ran.");
            }
        }
        // For its own action, a cancellation that is mined is a success.
        self.launch(lane, index, None, nonce, Attempt { cancels: false, ..attempt }).await
    }

    /// Looks after an action's transactions in flight. One that is past its deadline is never
    /// broadcast again: it is cancelled.
    pub(super) async fn tend(&self, lane: &mut Lane, index: usize, view: &View) -> Result<()> {
        if !self.can_sign_for(&lane.actions[index]) {
            return Ok(());
        }
        for position in 0..lane.actions[index].progress.txs.len() {
            let action = &lane.actions[index];
            let (tx, now) = (&action.progress.txs[position], clock::now());
            if !tx.is_in_flight() || action.plan.replaces.is_some() && has_original(lane, tx.nonce)
            {
                continue;
            }
            let Attempt { call, fees, gas_limit, cancels, signed_at, .. } = tx.latest().clone();
            let unwinds = call == nothing() || action.is_cleanup(tx);
            let must_cancel = !unwinds && (tx.abandoned || view.now() > action.plan.deadline);

            let is_due = now
                >= tx.broadcast_at
                    + (REBROADCAST_AFTER * u64::from(tx.broadcasts)).min(RAISE_AFTER);
            let mut raised = None;
            if must_cancel || unwinds && now >= signed_at + RAISE_AFTER {
                let call = if must_cancel { nothing() } else { call };
                let call = SentCall { from: action.sender, call };
                let order = Order {
                    call,
                    nonce: Some(tx.nonce),
                    outbid: Some(fees),
                    least_gas: if must_cancel { 0 } else { gas_limit },
                    cancels: cancels || must_cancel,
                    unwinds: true,
                };
                let signed =
                    async { self.sign(lane, index, self.draft(action, order, view).await?).await };
                raised = signed.await.inspect_err(|error| tracing::warn!(%error, action = action.id, "a stuck transaction stays")).ok();
            }
            if raised.is_some() || is_due && !must_cancel {
                let tx = &mut lane.actions[index].progress.txs[position];
                tx.attempts.extend(raised.map(|(_, attempt)| attempt));
                (tx.broadcasts, tx.broadcast_at) = (tx.broadcasts + 1, now);
                self.ledger.save(lane).await?;
                self.broadcast(&lane.actions[index], position).await;
            }
        }
        Ok(())
    }
}

/// Whether the action that a replacement was made for is still pending. That one looks after both.
fn has_original(lane: &Lane, nonce: u64) -> bool {
    let originals = lane.pending().filter(|action| action.plan.replaces.is_none());
    originals.flat_map(|action| &action.progress.txs).any(|tx| tx.nonce == nonce)
}

/// The transaction of ours that a replacement names, with its action and the positions of both.
fn find_in_flight<'a>(
    replacement: &Replacement,
    lane: &'a [Action],
) -> Option<((usize, usize), &'a Action, &'a Tx)> {
    let originals = lane.iter().enumerate().filter(|(_, action)| action.plan.replaces.is_none());
    let mut in_flight = originals.flat_map(|(index, action)| {
        let txs = action.progress.txs.iter().enumerate().filter(|(_, tx)| tx.is_in_flight());
        txs.map(move |(position, tx)| ((index, position), action, tx))
    });
    in_flight.find(|(_, action, tx)| match replacement {
        Replacement::SpeedUp(id) | Replacement::Cancel(id) => action.id == *id,
        Replacement::CancelNonce(nonce) => tx.nonce == *nonce,
    })
}
