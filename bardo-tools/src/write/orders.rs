//! Orders outlive the actions that place them. This finds out which have ended.
//!
//! Until an order is seen to end, it counts as if it were filled in its last second. So a review
//! can only free budget, and one that fails or never runs is safe.

use std::time::Duration;

use alloy_primitives::{B256, Bytes};
use bardo_tools_core::plan::Order;
use bardo_tools_core::{Code, Hash32, Result, output};
use bardo_tools_runtime::rehearsal::Gauge;
use bardo_tools_runtime::uniswapx::{ExclusiveDutchOrder, Signed};
use bardo_tools_runtime::{View, clock};
use futures_util::future::{join_all, try_join};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::assess::Cost;
use super::policy::Policy;
use super::{Action, Pipeline, Purse, State};

/// How long a halt or a refusal waits for the chains.
const REVIEW_WAIT: Duration = Duration::from_secs(10);

/// An order once it is signed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Placement {
    pub(super) hash: B256,
    pub(super) signature: Bytes,
    /// The head when it was signed.
    pub(super) block: u64,
    /// When it was last offered to the service.
    pub(super) posted_at: u64,
    /// It ended unfilled, so it counts for nothing but its gas.
    pub(super) lapsed: bool,
}

/// A signed order that a filler may still take.
#[output]
pub struct LiveOrder {
    /// The hash to give `uniswap_cancel_order`.
    pub order_hash: Hash32,
    /// The id of its chain.
    pub chain_id: u64,
    /// The last second at which it can be filled.
    pub expires_at: u64,
}

impl Action {
    pub(super) fn order(&self) -> Result<(&Order, ExclusiveDutchOrder)> {
        let declared = self.plan.order.as_ref();
        let declared = declared.ok_or_else(|| Code::INTERNAL.error("The plan has no order."))?;
        Ok((declared, ExclusiveDutchOrder::decode(&declared.encoded)?))
    }

    /// Whether its order is signed, and has been filled or cancelled since.
    pub(super) async fn order_is_spent(&self, view: &View) -> Result<bool> {
        Ok(self.progress.order.is_some() && self.order()?.1.is_spent(view).await?)
    }
}

impl Pipeline {
    /// The orders that are not known to have ended.
    pub(super) async fn live_orders(&self) -> Result<Vec<LiveOrder>> {
        self.review_orders().await?;
        let live = |Signed { order, chain_id, .. }: Signed| LiveOrder {
            order_hash: order.hash().into(),
            chain_id,
            expires_at: order.expires_at(),
        };
        Ok(self.ledger.orders().unclosed(clock::now()).await?.into_iter().map(live).collect())
    }

    /// Refuses a cost that the budget has no room for, even without the orders that have ended.
    pub(super) async fn check_budget(
        &self,
        chain_id: u64,
        cost: &Cost,
        policy: &Policy,
    ) -> Result<()> {
        let purse = Purse::of(chain_id);
        if cost.admitted(&self.ledger.spent(purse).await?, policy).is_ok() {
            return Ok(());
        }
        self.review_orders().await?;
        cost.admitted(&self.ledger.spent(purse).await?, policy).map(drop)
    }

    /// Closes the orders that have ended, as far as their chains answer.
    pub(crate) async fn review_orders(&self) -> Result<()> {
        let orders = self.ledger.budgeted_orders().await?;
        let reviews = orders.iter().map(|signed| async move {
            if let Ok(Err(error)) = timeout(REVIEW_WAIT, self.review(signed)).await {
                tracing::debug!(%error, action = signed.action_id, "its order still counts");
            }
        });
        join_all(reviews).await;
        Ok(())
    }

    async fn review(&self, Signed { order, action_id, chain_id, block }: &Signed) -> Result<()> {
        let mut action = self.find(action_id).await?;
        let view = self.chain(*chain_id)?.current_view().await?;
        // A cancellation that may yet be rolled back ends nothing.
        let confirmed = (view.block().number + 1).saturating_sub(view.spec().confirmations);
        let nonce = [Gauge::Probe(order.nonce_probe(view.spec().contract("permit2")?))];
        let words = view.measure_at(confirmed, order.info.swapper, &nonce);
        let (words, then) = try_join(words, view.block_at(confirmed)).await?;
        let Some(is_spent) = words[0].map(|word| order.is_spent_in(word)) else { return Ok(()) };
        if action.state == State::Pending || !is_spent && then.timestamp <= order.expires_at() {
            return Ok(());
        }
        // Closed first, so that a search of the logs that is too slow is not tried at every review.
        self.ledger.close_order(order.hash()).await?;
        if !is_spent || order.fill(&view, *block).await?.is_none() {
            action.progress.order.iter_mut().for_each(|placed| placed.lapsed = true);
            self.ledger.recount(&action).await?;
        }
        Ok(())
    }
}
