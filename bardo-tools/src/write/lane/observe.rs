//! Finds out what became of a lane's transactions.

use std::collections::HashSet;

use alloy_primitives::{B256, U64};
use bardo_tools_core::Result;
use bardo_tools_runtime::rpc::BEHIND;
use bardo_tools_runtime::{Chain, View, clock};
use futures_util::future::{try_join, try_join_all};

use super::landed::{self, Receipt};
use crate::write::action::{Mined, Tx};
use crate::write::ledger::Lane;
use crate::write::{Action, Fate, LaneId, Pipeline, State};

/// Some nodes index a block's receipts a moment after the block. A nonce counts as lost to another
/// transaction only once our receipts have been missing for this many seconds.
const DISPLACEMENT_PATIENCE: u64 = 3;

impl Pipeline {
    /// The lane, brought up to the chain's head and stored, and the view that it agrees with.
    pub(in crate::write) async fn observe(&self, id: LaneId) -> Result<(Lane, View)> {
        let chain = self.chain(id.chain_id)?;
        let mut lane = self.ledger.lane(id).await?;
        let view = head(chain, &lane).await?;
        if lane.actions.iter().all(|action| action.progress.txs.is_empty()) {
            return Ok((lane, view));
        }

        let open = lane.pending().flat_map(|action| &action.progress.txs);
        let open = open.flat_map(|tx| &tx.attempts).map(|attempt| attempt.hash);
        // If the newest settled transaction is still in its block, so are those before it.
        let settled = lane.actions.iter().filter(|action| action.state != State::Pending);
        let newest =
            settled.flat_map(Action::mined).last().map(|mined| (mined.hash, mined.block_hash));
        let hashes: HashSet<B256> = open.chain(newest.map(|(hash, _)| hash)).collect();
        let receipts = try_join_all(hashes.into_iter().map(|hash| self.receipt(&view, hash)));
        let (nonce, receipts) = try_join(view.nonce(id.sender), receipts).await?;
        let receipts: Vec<Receipt> = receipts.into_iter().flatten().collect();
        let moved = newest
            .filter(|place| !receipts.iter().any(|r| (r.transaction_hash, r.block_hash) == *place));

        for action in &mut lane.actions {
            let has_moved =
                |tx: &Tx| tx.nonce >= nonce || moved.is_some_and(|(hash, _)| hash == tx.hash());
            if action.state == State::Pending {
                update(action, &view, nonce, &receipts).await?;
            } else if action.progress.txs.iter().any(has_moved) {
                reopen(action, has_moved);
            }
            if let Some(mined) = action.mined().last() {
                chain.wrote_in(mined.block.min(view.block().number));
            }
        }
        self.ledger.save(&mut lane).await?;
        Ok((lane, view))
    }

    /// A receipt from beyond the view is left for the next turn, so that all facts are of one block.
    async fn receipt(&self, view: &View, hash: B256) -> Result<Option<Receipt>> {
        let (node, height) = (self.networks.node(view.spec().id)?, view.block().number);
        let receipt: Option<Receipt> =
            node.request_at_height("eth_getTransactionReceipt", [hash], height).await?;
        Ok(receipt.filter(|receipt| receipt.block_number <= U64::from(height)))
    }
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

async fn update(
    action: &mut Action,
    view: &View,
    next_nonce: u64,
    receipts: &[Receipt],
) -> Result<()> {
    for index in 0..action.progress.txs.len() {
        let tx = &action.progress.txs[index];
        let receipt = receipts
            .iter()
            .find(|receipt| tx.attempts.iter().any(|a| a.hash == receipt.transaction_hash));
        let fate = match (receipt, &tx.fate) {
            _ if tx.nonce >= next_nonce => Fate::InFlight,
            (Some(receipt), Fate::Mined(known)) if known.block_hash == receipt.block_hash => {
                continue;
            }
            (Some(receipt), _) => Fate::Mined(landed::measure(action, index, view, receipt).await?),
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

/// A settled action's block is gone. It is pending again, and holds its whole budget again.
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
