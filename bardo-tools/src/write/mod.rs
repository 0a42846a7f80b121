//! The one pipeline that every write goes through.
//!
//! | Step | Where |
//! |---|---|
//! | 1. Policy, 2. rehearse, 3. value | [`assess`] |
//! | 4. Preview | [`preview`] |
//! | 5. Commit | [`commit`] |
//! | 6. Follow | [`lane`] |
//!
//! All state is in the [`ledger`], so any process that shares the store can finish any action.

mod action;
mod assess;
mod capability;
mod commit;
mod earnings;
mod lane;
mod ledger;
mod once;
mod orders;
mod outcome;
mod oversight;
mod owner;
mod policy;
mod preview;
mod purse;
mod recall;
mod rules;
mod script;
#[cfg(doctest)]
mod sealed;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use bardo_tools_core::{ChainRef, Code, Error, Result, ToolDef};
use bardo_tools_runtime::metrics::Sample;
use bardo_tools_runtime::{Chain, Metrics, Networks};

pub(crate) use self::action::{Action, Fate, LaneId, State};
pub use self::capability::Capability;
use self::lane::Followers;
pub use self::ledger::{AuditEntry, Halt};
pub(crate) use self::ledger::{Event, Ledger, Page};
pub use self::orders::LiveOrder;
pub use self::owner::{Allowed, Halted, Owner};
pub use self::policy::AllowKind;
pub(crate) use self::policy::Limits;
use self::policy::Policy;
pub(crate) use self::preview::Request;
pub use self::preview::{Preview, Transaction};
pub(crate) use self::purse::Purse;
pub use self::rules::Rule;
use crate::{Caller, Custody};

#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) ledger: Ledger,
    pub(crate) networks: Networks,
    /// The error says what the settings lack.
    pub(crate) custody: Result<Custody>,
    pub(crate) limits: Limits,
    pub(crate) metrics: Arc<Metrics>,
    /// How long a tool may take to make its plan.
    pub(crate) tool_timeout: Duration,
    /// How long a commit waits for its outcome before it answers `pending`.
    pub(crate) commit_wait: Duration,
    pub(crate) followers: Followers,
}

impl Pipeline {
    pub(crate) fn custody(&self) -> Result<&Custody> {
        self.custody.as_ref().map_err(Error::clone)
    }

    pub(crate) fn chain(&self, id: u64) -> Result<&Chain> {
        self.networks.chains().get(Some(&ChainRef::Id(id)))
    }

    /// The limits and allowlists in force now. The owner's changes need no restart.
    pub(crate) async fn policy(&self, waived: &[Rule]) -> Result<Policy> {
        Ok(Policy::new(&self.limits, self.ledger.decisions().await?, waived))
    }

    /// Counts a refusal and puts it in the audit log.
    async fn refused(
        &self,
        caller: &Caller,
        tool: &str,
        action_id: Option<&str>,
        error: Error,
    ) -> Error {
        self.metrics.record(Sample::Rejection(error.code().to_owned()));
        let event = Event::new("refused", caller.id(), error.message())
            .about(tool, action_id)
            .code(error.code());
        if let Err(unlogged) = self.ledger.log(event).await {
            tracing::error!(%unlogged, refusal = %error, "a refusal is missing from the audit log");
        }
        error
    }
}

fn expect_write(tool: &ToolDef) -> Error {
    Code::INVALID_ARGUMENT.error(format!(
        "`{}` sends no transaction, so it has no preview. Call it by name, or with `query_state`.",
        tool.name
    ))
}
