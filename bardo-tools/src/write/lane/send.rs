//! Signs a transaction, stores it, and only then broadcasts it.

use alloy_consensus::TxEip1559;
use alloy_primitives::{U64, U256};
use bardo_tools_core::{Code, Result};
use bardo_tools_runtime::chain::fees::{Fees, with_margin};
use bardo_tools_runtime::rehearsal::SentCall;
use bardo_tools_runtime::rpc::{Refusal, RpcError};
use bardo_tools_runtime::{View, clock};
use futures_util::try_join;
use serde::de::IgnoredAny;

use crate::write::action::{Attempt, Tx};
use crate::write::ledger::Lane;
use crate::write::{Action, Fate, Pipeline};

const REJECTED: Code = Code::new("EXECUTION_REJECTED");

/// What to sign.
pub(super) struct Order {
    pub(super) call: SentCall,
    /// The nonce to reuse. Otherwise it takes the next.
    pub(super) nonce: Option<u64>,
    /// The fees of the transaction that it takes the place of.
    pub(super) outbid: Option<Fees>,
    pub(super) cancels: bool,
    /// A revocation or a cancellation. It passes a halt, and has a gas allowance of its own.
    pub(super) unwinds: bool,
}

impl Pipeline {
    /// Signs for action number `index`, and returns the nonce too. Nothing leaves this process.
    pub(super) async fn sign(
        &self,
        lane: &Lane,
        index: usize,
        order: Order,
        view: &View,
    ) -> Result<(u64, Attempt)> {
        let (action, Order { call, nonce, outbid, cancels, unwinds }) =
            (&lane.actions[index], order);
        let nonce = async {
            if let Some(nonce) = nonce { Ok(nonce) } else { self.next_nonce(lane, view).await }
        };
        // A rehearsal's gas is net of refunds, and so too low for a limit.
        let (gas, price, data_fee, nonce) = try_join!(
            view.estimate_gas(&call),
            view.gas_price(),
            view.data_fee(&call.call.data),
            nonce
        )?;
        let (gas_limit, call) = (with_margin(gas), call.call);
        let paid = if unwinds { U256::ZERO } else { action.fees_paid() };
        let fees =
            action.appraisal.caps.offer(price, gas_limit, paid.saturating_add(data_fee), outbid)?;
        let transaction = TxEip1559 {
            chain_id: action.plan.chain_id,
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
                signed_at: clock::now(),
                cancels,
            },
        ))
    }

    /// After whatever the key has sent from elsewhere. The count at the view's block keeps a lagging
    /// node from handing out one that is spent.
    async fn next_nonce(&self, lane: &Lane, view: &View) -> Result<u64> {
        let pending = async {
            let node = self.networks.node(lane.id.chain_id)?;
            Ok(node
                .request::<U64>("eth_getTransactionCount", (lane.id.sender, "pending"))
                .await?
                .to())
        };
        let (mined, pending) = try_join!(view.nonce(lane.id.sender), pending)?;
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

        let Some(refusal) = self.broadcast(&lane.actions[index], position).await else {
            return Ok(());
        };
        // It may be this very transaction that spent the nonce. Its receipt will tell.
        let node = self.networks.node(lane.id.chain_id)?;
        let known = node.request::<Option<IgnoredAny>>("eth_getTransactionByHash", [hash]).await;
        if refusal.mentions(&["nonce"]) || !matches!(known, Ok(None)) {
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
