//! Finds out what became of a lane's transactions.

use std::collections::HashMap;

use alloy_primitives::{B256, U64, U256};
use bardo_tools_core::Result;
use bardo_tools_runtime::rehearsal::Gauge;
use bardo_tools_runtime::rpc::{BEHIND, RpcError};
use bardo_tools_runtime::{Chain, View, clock};
use futures_util::future::try_join_all;
use futures_util::try_join;
use serde_json::Value;

use super::landed::{self, Receipt};
use super::shared_block::Share;
use crate::write::action::{Attempt, Mined, Tx};
use crate::write::ledger::Lane;
use crate::write::{Action, Fate, Pipeline, State};

/// Some nodes index a block's receipts a moment after the block. A nonce counts as lost to another
/// transaction only once our receipts have been missing for this many seconds.
const DISPLACEMENT_PATIENCE: u64 = 3;

impl Pipeline {
    /// Brings the lane up to the chain's head and stores it. Returns the view that it agrees with.
    pub(in crate::write) async fn observe(&self, lane: &mut Lane) -> Result<View> {
        let view = head(self.chain(lane.id.chain_id)?, lane).await?;
        let (follower, now) = (self.followers.of(lane.id), (view.block().hash, lane.version()));
        let is_empty = lane.actions.iter().all(|action| action.progress.txs.is_empty());
        if is_empty || *follower.seen.lock() == Some(now) {
            return Ok(view);
        }
        let next_nonce = loop {
            if let Some(nonce) = self.look(lane, &view).await? {
                break nonce;
            }
        };
        self.ledger.save(lane).await?;
        // Within one block, only a receipt that is missing can still turn up.
        let mut txs = lane.actions.iter().flat_map(|action| &action.progress.txs);
        let has_all = txs.all(|tx| tx.nonce >= next_nonce || tx.mined().is_some());
        *follower.seen.lock() = has_all.then_some(now);
        Ok(view)
    }

    /// Updates the pending actions, and returns the sender's next nonce; or `None` if it reopened a
    /// settled action, which needs another look.
    async fn look(&self, lane: &mut Lane, view: &View) -> Result<Option<u64>> {
        let open = lane.actions.iter().flat_map(|action| {
            let txs = action.progress.txs.iter();
            let txs = txs.filter(|tx| action.state == State::Pending || tx.is_displaced());
            let may_wait = action.state == State::Pending && view.now() <= action.plan.deadline;
            txs.flat_map(|tx| &tx.attempts).map(move |attempt| (attempt.hash, (attempt, may_wait)))
        });
        // If the newest settled transaction is still in its block, so are those before it.
        let settled = lane.actions.iter().filter(|action| action.state != State::Pending);
        let settled = settled.flat_map(|action| &action.progress.txs);
        let newest = settled.filter_map(|tx| tx.mined()).max_by_key(|mined| mined.block);
        let open: HashMap<_, _> = open.collect();
        let receipts =
            open.into_values().map(|(attempt, may_wait)| self.receipt(view, attempt, may_wait));
        let (nonce, receipts, moved, ()) = try_join!(
            view.nonce(lane.id.sender),
            try_join_all(receipts),
            self.unless_in_place(view, newest),
            read_ahead(lane, view)
        )?;
        let receipts: Vec<Receipt> = receipts.into_iter().flatten().collect();
        let has_moved = |tx: &Tx| {
            tx.nonce >= nonce
                || moved == Some(tx.hash())
                || tx.is_displaced() && receipt_of(tx, &receipts).is_some()
        };

        let is_undone = |action: &Action| {
            action.state != State::Pending && action.progress.txs.iter().any(has_moved)
        };
        if lane.actions.iter().any(is_undone) {
            lane.actions.iter_mut().filter(|it| is_undone(it)).for_each(|it| reopen(it, has_moved));
            return Ok(None);
        }

        let txs = lane.actions.iter().flat_map(|it| it.progress.txs.iter().map(move |tx| (it, tx)));
        let mut shares: Vec<_> = txs
            .filter_map(|(action, tx)| match receipt_of(tx, &receipts) {
                Some(receipt) => Some(Share::of(action, tx, receipt)),
                None => tx.mined().map(|mined| Share::of_mined(action, tx, mined)),
            })
            .collect();
        // A replacement has the nonce and the receipt of its original, which comes first.
        shares.sort_by_key(|share| share.nonce);
        shares.dedup_by_key(|share| share.nonce);
        for action in &mut lane.actions {
            if action.state == State::Pending {
                self.update(action, view, nonce, &receipts, &shares).await?;
            }
            if let Some(mined) = action.mined().last() {
                self.chain(lane.id.chain_id)?.wrote_in(mined.block.min(view.block().number));
            }
        }
        Ok(Some(nonce))
    }

    async fn update(
        &self,
        action: &mut Action,
        view: &View,
        next_nonce: u64,
        receipts: &[Receipt],
        shares: &[Share],
    ) -> Result<()> {
        for index in 0..action.progress.txs.len() {
            let tx = &action.progress.txs[index];
            let fate = match (receipt_of(tx, receipts), &tx.fate) {
                _ if tx.nonce >= next_nonce => Fate::InFlight,
                (Some(receipt), Fate::Mined(known)) if known.block_hash == receipt.block_hash => {
                    continue;
                }
                (Some(receipt), _) => {
                    Fate::Mined(landed::measure(action, index, view, receipt, shares).await?)
                }
                (None, _) if self.is_in_a_block(view, tx).await? => {
                    tx.mined().cloned().map_or(Fate::InFlight, Fate::Mined)
                }
                (None, Fate::Displaced { .. }) => continue,
                (None, _) => Fate::Displaced { block: view.block().number, at: clock::now() },
            };
            if fate != tx.fate {
                // What is left to send depends on how this went.
                action.progress.done = false;
                action.progress.txs[index].fate = fate;
            }
        }
        Ok(())
    }

    /// A node that refuses to look one up, as for an old block, is waited for only while `may_wait`.
    async fn receipt(
        &self,
        view: &View,
        attempt: &Attempt,
        may_wait: bool,
    ) -> Result<Option<Receipt>> {
        let mut receipt = match self.ask_receipt(view, attempt.hash).await? {
            Err(RpcError::Refused(_)) if !may_wait => None,
            receipt => receipt?,
        };
        if let Some(Receipt { effective_gas_price: price @ None, block_number, .. }) = &mut receipt
        {
            let base_fee = view.block_at(block_number.to()).await?.base_fee;
            *price = Some(attempt.fees.paid_at(U256::from(base_fee)));
        }
        Ok(receipt)
    }

    /// The hash of a settled transaction, if the node says that it has left its block.
    async fn unless_in_place(&self, view: &View, mined: Option<&Mined>) -> Result<Option<B256>> {
        let Some(&Mined { hash, block_hash, .. }) = mined else { return Ok(None) };
        match self.ask_receipt(view, hash).await? {
            Err(RpcError::Refused(_)) => Ok(None),
            receipt => Ok(receipt?.is_none_or(|it| it.block_hash != block_hash).then_some(hash)),
        }
    }

    /// A receipt from beyond the view is left for the next turn, so that all facts are of one block.
    async fn ask_receipt(
        &self,
        view: &View,
        hash: B256,
    ) -> Result<Result<Option<Receipt>, RpcError>> {
        let (node, height) = (self.networks.node(view.spec().id)?, view.block().number);
        let receipt =
            node.request_at_height::<Option<Receipt>>("eth_getTransactionReceipt", [hash], height);
        Ok(receipt.await.map(|it| it.filter(|it| it.block_number <= U64::from(height))))
    }

    /// Whether the node has one of the attempts in a block, whatever it says of their receipts.
    async fn is_in_a_block(&self, view: &View, tx: &Tx) -> Result<bool> {
        let node = self.networks.node(view.spec().id)?;
        let ask = |attempt: &Attempt| node.request("eth_getTransactionByHash", [attempt.hash]);
        let found: Vec<Value> = match try_join_all(tx.attempts.iter().map(ask)).await {
            Err(RpcError::Refused(_)) => return Ok(tx.mined().is_some()),
            found => found?,
        };
        Ok(found.iter().any(|transaction| transaction["blockNumber"].is_string()))
    }
}

/// Reads the allowances that the next op will ask for. The view keeps them, which saves a round trip.
async fn read_ahead(lane: &Lane, view: &View) -> Result<()> {
    let Some(next) = lane.pending().find(|action| !action.progress.done) else { return Ok(()) };
    let reads = next.appraisal.script.ceilings.iter().map(|(of, _)| {
        let (contract, question) = Gauge::Allowance(*of).question(view.spec(), next.plan.wallet);
        view.read_raw(contract, question)
    });
    try_join_all(reads).await.map(drop)
}

fn receipt_of<'a>(tx: &Tx, receipts: &'a [Receipt]) -> Option<&'a Receipt> {
    receipts.iter().find(|receipt| tx.attempts.iter().any(|a| a.hash == receipt.transaction_hash))
}

/// The head, from a node that has the lane's last block. If none has, that block was rolled back.
async fn head(chain: &Chain, lane: &Lane) -> Result<View> {
    if let Some(last) = lane.actions.iter().flat_map(Action::mined).map(|mined| mined.block).max() {
        chain.wrote_in(last);
    }
    match chain.current_view().await {
        Err(error) if error.is(BEHIND) => {
            chain.rolled_back();
            chain.current_view().await
        }
        view => view,
    }
}

/// A settled action's block is gone, or its lost receipt has turned up. It is pending again, and
/// holds its whole budget again.
fn reopen(action: &mut Action, has_moved: impl Fn(&Tx) -> bool) {
    let was_confirmed = action.state == State::Confirmed;
    for tx in action.progress.txs.iter_mut().filter(|tx| has_moved(tx)) {
        // Its caller was told that it failed, and may have made it again since.
        tx.abandoned |= !was_confirmed && !tx.succeeded();
        tx.fate = Fate::InFlight;
    }
    (action.state, action.progress.done, action.progress.settled_at) =
        (State::Pending, false, None);
}

/// Whether a transaction's fate is certain enough to build on. It may still lack confirmations.
pub(super) fn is_resolved(tx: &Tx) -> bool {
    match tx.fate {
        Fate::InFlight => false,
        Fate::Mined(_) => true,
        Fate::Displaced { at, .. } => clock::now() >= at + DISPLACEMENT_PATIENCE,
    }
}

/// Gives an action its outcome, once it has nothing to send and its blocks are confirmed.
pub(super) fn settle(action: &mut Action, view: &View) {
    let is_confirmed = |tx: &Tx| match tx.fate {
        Fate::InFlight => false,
        Fate::Mined(Mined { block, .. }) | Fate::Displaced { block, .. } => {
            is_resolved(tx) && view.block().number + 1 >= block + view.spec().confirmations
        }
    };
    if action.state == State::Pending
        && action.progress.done
        && action.progress.txs.iter().all(is_confirmed)
    {
        action.state = action.failure().map_or(State::Confirmed, |(state, _)| state);
        action.progress.settled_at = Some(clock::now());
    }
}
