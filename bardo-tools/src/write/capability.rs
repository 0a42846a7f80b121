//! The right to one signature.

use bardo_tools_core::Result;
use bardo_tools_runtime::metrics::Sample;

use super::ledger::Committed;
use super::{Action, Pipeline};

/// The right to one signature, for an action whose budget is reserved.
///
/// Signing consumes it:
///
/// ```
/// # use {alloy_consensus::TxEip1559, bardo_tools::{Capability, Custody}};
/// async fn once(custody: &Custody, capability: Capability) {
///     let _ = custody.sign_transaction(capability, TxEip1559::default()).await;
/// }
/// ```
///
/// So it cannot be used twice:
///
/// ```compile_fail,E0382
/// # use {alloy_consensus::TxEip1559, bardo_tools::{Capability, Custody}};
/// async fn twice(custody: &Custody, capability: Capability) {
///     let _ = custody.sign_transaction(capability, TxEip1559::default()).await;
///     let _ = custody.sign_transaction(capability, TxEip1559::default()).await;
/// }
/// ```
///
/// Nor can it be made outside the pipeline, cloned or stored.
#[derive(Debug)]
#[must_use]
pub struct Capability {
    chain_id: u64,
}

impl Capability {
    pub(crate) fn chain_id(&self) -> u64 {
        self.chain_id
    }
}

impl Pipeline {
    /// The only source of capabilities. A [`Committed`] comes only from the ledger, which has
    /// reserved the action's budget; the halt is read afresh.
    pub(super) async fn mint(&self, action: Committed<'_>, unwinds: bool) -> Result<Capability> {
        self.check_halt(&action, unwinds).await?;
        self.metrics.record(Sample::CapabilityMinted);
        Ok(Capability { chain_id: action.plan.chain_id })
    }

    /// A transaction that `unwinds`, such as a revocation or a cancellation, counts as an exit.
    pub(super) async fn check_halt(&self, action: &Action, unwinds: bool) -> Result<()> {
        let halt = self.policy(&[]).await?.halt;
        let exit = action.appraisal.exit || unwinds;
        halt.map_or(Ok(()), |halt| halt.check(&action.plan, exit, action.by_owner))
    }
}
