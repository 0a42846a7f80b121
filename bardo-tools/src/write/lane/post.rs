//! Signs an order, stores it, and only then posts it.

use alloy_primitives::B256;
use bardo_tools_core::{Code, Result};
use bardo_tools_runtime::{View, clock};
use serde::Deserialize;
use serde_json::json;

use crate::write::Pipeline;
use crate::write::ledger::Lane;
use crate::write::orders::Placement;

const ORDER_REJECTED: Code = Code::new("EXECUTION_ORDER_REJECTED");

/// Seconds between two posts of one order.
const REPOST_PAUSE: u64 = 2;

#[derive(Deserialize)]
struct Accepted {
    hash: B256,
}

impl Pipeline {
    /// Does op number `op`, unless it must wait. Every try posts the same bytes, which the service
    /// files under one hash and the chain fills once.
    pub(super) async fn post(
        &self,
        lane: &mut Lane,
        index: usize,
        op: usize,
        view: &View,
    ) -> Result<()> {
        let (action, spec) = (&lane.actions[index], view.spec());
        // The service checks the allowance on a node of its own, which may lag a block.
        let is_seen = |block| view.block().number + 1 >= block + spec.confirmations.min(2);
        let placed = action.progress.order.as_ref();
        if !action.mined().all(|mined| is_seen(mined.block))
            || placed.is_some_and(|placed| clock::now() < placed.posted_at + REPOST_PAUSE)
        {
            return Ok(());
        }
        let (declared, order) = action.order()?;
        let (signature, block) = match placed {
            Some(placed) => (placed.signature.clone(), placed.block),
            None => {
                let (custody, permit2) = (self.custody()?, spec.contract("permit2")?);
                let capability = self.mint(lane.committed(index), false).await?;
                (custody.sign_order(capability, &order, permit2).await?, view.block().number)
            }
        };
        let (path, kind) =
            if order.is_limit() { ("limit-order", "Limit") } else { ("order", "Dutch") };
        let body = json!({
            "encodedOrder": declared.encoded,
            "signature": signature,
            "chainId": spec.id,
            "orderType": kind,
        });
        let (hash, posted_at) = (order.hash(), clock::now());
        lane.actions[index].progress.order =
            Some(Placement { hash, signature, block, posted_at, lapsed: false });
        self.ledger.save(lane).await?;

        self.check_halt(&lane.actions[index], false).await?;
        let rejected = |why: &str| {
            ORDER_REJECTED.error(format!(
                "{why} So the order is cancelled on chain, unless it was filled first: see \
                 `uniswap_get_order_status`."
            ))
        };
        match spec.uniswapx_api.post::<Accepted>(path, &body).await {
            Ok(accepted) if accepted.hash == hash => lane.actions[index].progress.cursor = op + 1,
            Ok(_) => return Err(rejected("The service answered with another order's `hash`.")),
            Err(error) if error.retryable() => {
                tracing::warn!(%error, order = %hash, "an order may not have been posted");
            }
            Err(error) => {
                let rejection = rejected(error.message());
                return Err(error
                    .outside_text()
                    .into_iter()
                    .fold(rejection, |e, text| e.with_outside_text(text)));
            }
        }
        Ok(())
    }
}
