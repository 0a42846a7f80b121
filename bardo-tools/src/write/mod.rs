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
mod limits;
mod once;
mod orders;
mod outcome;
mod oversight;
mod owner;
mod policy;
mod preview;
mod recall;
mod rules;
mod script;
#[cfg(doctest)]
mod sealed;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use bardo_tools_core::plan::ActionResult;
use bardo_tools_core::{ChainRef, Code, Error, Result, ToolContext, ToolDef};
use bardo_tools_runtime::metrics::Sample;
pub(crate) use bardo_tools_runtime::purse::Purse;
use bardo_tools_runtime::{Chain, Metrics, Networks};

pub(crate) use self::action::{Action, Fate, LaneId, State};
pub use self::capability::Capability;
use self::lane::Followers;
pub use self::ledger::{AuditEntry, Halt};
pub(crate) use self::ledger::{Damaged, Event, Ledger, Page, Row};
pub(crate) use self::limits::Limits;
pub use self::orders::LiveOrder;
pub use self::owner::{Allowed, Halted, Owner};
pub use self::policy::AllowKind;
use self::policy::Policy;
pub(crate) use self::preview::Request;
pub use self::preview::{Preview, Transaction};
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
    /// All six steps, for a write tool that is called by name. A key among the arguments outranks
    /// the interface's own, such as a message id.
    pub(crate) async fn execute(
        self: &Arc<Self>,
        ctx: &ToolContext,
        mut request: Request<'_>,
        key: Option<&str>,
    ) -> Result<ActionResult> {
        let caller = request.caller;
        caller.may_call(request.tool)?;
        let once = once::identify(&mut request, key)?;
        if let Some(first) = self.earlier(caller, once.as_ref()).await? {
            return self.commit(ctx, caller, &first.id).await;
        }
        let outcome = async {
            let (action, _) = self.preview_once(ctx, request, once.clone()).await?;
            self.commit(ctx, caller, &action.id).await
        };
        let refusal = match outcome.await {
            Err(refusal) => refusal,
            outcome => return outcome,
        };
        // The same call may have won a race with this one.
        match self.earlier(caller, once.as_ref()).await {
            Ok(Some(first)) => self.commit(ctx, caller, &first.id).await,
            Err(conflict) if conflict.is(once::KEY_REUSED) => Err(conflict),
            _ => Err(refusal),
        }
    }

    /// The first four steps. An idempotency key among the arguments is taken at the commit.
    pub(crate) async fn preview(
        &self,
        ctx: &ToolContext,
        mut request: Request<'_>,
    ) -> Result<Preview> {
        let caller = request.caller;
        caller.may_call(request.tool)?;
        let once = once::identify(&mut request, None)?;
        if let Some(Action { id, .. }) = self.earlier(caller, once.as_ref()).await? {
            let message = format!(
                "This idempotency key has already made action {id}. Commit that id for its outcome."
            );
            return Err(once::TWIN.error(message));
        }
        Ok(self.preview_once(ctx, request, once).await?.1)
    }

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
