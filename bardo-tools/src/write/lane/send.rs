//! Signs a transaction, stores it, and only then broadcasts it.

use alloy_consensus::TxEip1559;
use alloy_primitives::{Address, U64, U256};
use bardo_tools_core::{Code, Result};
use bardo_tools_runtime::chain::fees::{Fees, with_margin};
use bardo_tools_runtime::rehearsal::SentCall;
use bardo_tools_runtime::rpc::{Refusal, RpcError};
use bardo_tools_runtime::{View, clock};
use futures_util::{join, try_join};
use serde::de::IgnoredAny;

use crate::write::action::{Attempt, Tx};
use crate::write::ledger::Lane;
use crate::write::{Action, Fate, Pipeline};

const REJECTED: Code = Code::new("EXECUTION_REJECTED");

/// JSON-RPC's unknown method and invalid parameters, and EIP-1474's rejected transaction.
const REJECTING_CODES: [i64; 3] = [-32601, -32602, -32003];
/// What nodes say of a transaction that they have judged and turned down.
const REJECTING_WORDS: [&str; 15] = [
    "rejected",
    "insufficient",
    "underpriced",
    "base fee",
    "fee cap",
    "fee per gas",
    "configured cap",
    "gas price",
    "gas limit",
    "intrinsic gas",
    "invalid sender",
    "invalid transaction",
    "not allowed",
    "oversized",
    "pool is full",
];

/// What to sign.
pub(super) struct Order {
    pub(super) call: SentCall,
    /// The nonce to reuse. Otherwise it takes the next.
    pub(super) nonce: Option<u64>,
    /// The fees of the transaction that it takes the place of.
    pub(super) outbid: Option<Fees>,
    /// The gas limit of that transaction, if it made the same call. Only that one was rehearsed.
    pub(super) least_gas: u64,
    pub(super) cancels: bool,
    /// A revocation or a cancellation. It passes a halt, and has a gas allowance of its own.
    pub(super) unwinds: bool,
}

/// An order with its nonce, its gas limit and its fees.
pub(super) struct Draft {
    order: Order,
    nonce: u64,
    gas_limit: u64,
    fees: Fees,
}

impl Pipeline {
    /// Reads what the chain must say before an order can be signed.
    pub(super) async fn draft(&self, action: &Action, order: Order, view: &View) -> Result<Draft> {
        self.draft_beside(async { Ok(0) }, action, order, view).await
    }

    /// The same, in one round trip with a rehearsal, which gives the gas that the order used in it.
    pub(super) async fn draft_beside(
        &self,
        rehearsal: impl Future<Output = Result<u64>>,
        action: &Action,
        order: Order,
        view: &View,
    ) -> Result<Draft> {
        let nonce = async {
            match order.nonce {
                Some(nonce) => Ok(nonce),
                None => self.next_nonce(action.sender, view).await,
            }
        };
        let reads = async {
            try_join!(
                view.estimate_gas(&order.call),
                view.gas_price(),
                view.data_fee(&order.call.call.data),
                nonce
            )
        };
        // If both fail, the rehearsal says better why.
        let (rehearsed, reads) = join!(rehearsal, reads);
        let (rehearsed, (estimated, price, data_fee, nonce)) = (rehearsed?, reads?);
        // Either can be too low. An estimate runs at the last block's time, where a contract may
        // overwrite a checkpoint that it must later append. A rehearsal's gas is net of refunds,
        // which can use up a whole margin.
        let gas = estimated.max(with_margin(rehearsed));
        let paid = if order.unwinds { U256::ZERO } else { action.fees_paid() };
        let (gas_limit, paid) =
            (with_margin(gas).max(order.least_gas), paid.saturating_add(data_fee));
        let fees = action.appraisal.caps.offer(price, gas_limit, paid, order.outbid)?;
        Ok(Draft { order, nonce, gas_limit, fees })
    }

    /// Signs for action number `index`, and returns the nonce too. Nothing leaves this process.
    pub(super) async fn sign(
        &self,
        lane: &Lane,
        index: usize,
        draft: Draft,
    ) -> Result<(u64, Attempt)> {
        let Draft { order, nonce, gas_limit, fees } = draft;
        let Order { call: SentCall { call, .. }, cancels, unwinds, .. } = order;
        let transaction = TxEip1559 {
            chain_id: lane.id.chain_id,
            nonce,
            gas_limit,
            max_fee_per_gas: fees.max_fee.saturating_to(),
            max_priority_fee_per_gas: fees.tip.saturating_to(),
            to: call.to.into(),
            value: call.value,
            input: call.data.clone(),
            ..TxEip1559::default()
        };
        let capability = self.mint(lane.committed(index), unwinds).await?;
        let signed = self.custody()?.sign_transaction(capability, transaction).await?;
        Ok((
            nonce,
            Attempt {
                hash: signed.hash,
                raw: signed.raw,
                call,
                fees,
                gas_limit,
                signed_at: clock::now(),
                cancels,
            },
        ))
    }

    /// After whatever the key has sent from elsewhere. The count at the view's block keeps a lagging
    /// node from handing out one that is spent.
    async fn next_nonce(&self, sender: Address, view: &View) -> Result<u64> {
        let pending = async {
            let node = self.networks.node(view.spec().id)?;
            Ok(node.request::<U64>("eth_getTransactionCount", (sender, "pending")).await?.to())
        };
        let (mined, pending) = try_join!(view.nonce(sender), pending)?;
        Ok(mined.max(pending))
    }

    /// Stores an action's new transaction and broadcasts it. If the node turns it down for certain,
    /// it is forgotten, and its nonce is free again.
    pub(super) async fn launch(
        &self,
        lane: &mut Lane,
        index: usize,
        op: Option<usize>,
        nonce: u64,
        attempt: Attempt,
    ) -> Result<()> {
        let hash = attempt.hash;
        let progress = &mut lane.actions[index].progress;
        progress.cursor = op.map_or(progress.cursor, |op| op + 1);
        let (attempts, broadcast_at) = (vec![attempt], clock::now());
        progress.txs.push(Tx {
            op,
            nonce,
            attempts,
            broadcasts: 1,
            broadcast_at,
            abandoned: false,
            fate: Fate::InFlight,
        });
        let position = progress.txs.len() - 1;
        self.ledger.save(lane).await?;

        let refusal = self.broadcast(&lane.actions[index], position).await;
        let Some(refusal) = refusal.filter(is_final) else { return Ok(()) };
        // One endpoint may have taken what the next refused.
        let node = self.networks.node(lane.id.chain_id)?;
        let known = node.request::<Option<IgnoredAny>>("eth_getTransactionByHash", [hash]).await;
        if !matches!(known, Ok(None)) {
            return Ok(());
        }
        // Another process stores a change before it broadcasts, so if one has, this is never stored.
        for action in &mut lane.actions {
            action
                .progress
                .txs
                .iter_mut()
                .for_each(|tx| tx.attempts.retain(|attempt| attempt.hash != hash));
            action.progress.txs.retain(|tx| !tx.attempts.is_empty());
        }
        Err(REJECTED
            .error("The node rejected the transaction, so it was not sent.")
            .with_outside_text(&refusal.message))
    }

    /// Offers the latest attempt of a stored transaction to the node, unless a halt forbids it.
    /// Anything short of a refusal leaves its fate to be observed.
    pub(super) async fn broadcast(&self, action: &Action, position: usize) -> Option<Refusal> {
        let tx = &action.progress.txs[position];
        let sent = async {
            self.check_halt(action, tx.latest().cancels || action.is_cleanup(tx)).await?;
            Result::<_>::Ok(
                self.networks
                    .submission_node(action.plan.chain_id)?
                    .broadcast(&tx.latest().raw)
                    .await,
            )
        };
        match sent.await {
            Ok(Ok(())) => None,
            Ok(Err(RpcError::Refused(refusal))) => Some(refusal),
            Ok(Err(RpcError::Unanswered(error))) | Err(error) => {
                tracing::warn!(%error, action = action.id, "a transaction may not have been broadcast");
                None
            }
        }
    }
}

/// Whether a refusal proves that the transaction went nowhere. A gateway reports its own timeout as
/// a refusal too, and a spent nonce may have been spent by this very transaction.
fn is_final(refusal: &Refusal) -> bool {
    (REJECTING_CODES.contains(&refusal.code) || refusal.mentions(&REJECTING_WORDS))
        && !refusal.mentions(&["nonce"])
}
