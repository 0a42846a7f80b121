//! Step 5: rehearses again, reserves the budget, and hands the action to its lane.

use std::sync::Arc;

use bardo_tools_core::plan::ActionResult;
use bardo_tools_core::text::echo;
use bardo_tools_core::{Code, Result, ToolContext};
use bardo_tools_runtime::clock;
use bardo_tools_runtime::metrics::Sample;
use bardo_tools_runtime::task::detached;

use super::assess::{Case, assess};
use super::ledger::RACED;
use super::script::Actor;
use super::{Action, Pipeline, State, once};
use crate::Caller;
use crate::config::Limit;

const CANCELLED: Code = Code::new("VALIDATION_ACTION_CANCELLED");
const NOT_CANCELLABLE: Code = Code::new("VALIDATION_ALREADY_COMMITTED");
const PUBLIC_ENDPOINT: Code = Code::new("CONFIG_OWN_ENDPOINT_REQUIRED");
const QUEUE_FULL: Code = Code::retryable("CAP_PENDING_ACTIONS");

/// The most actions that may wait in one lane, exits and replacements aside.
const MAX_QUEUE: usize = 64;
/// Every lost race means that another process got on, so a few dozen are plenty.
const MAX_RACES: usize = 50;

impl Pipeline {
    /// Commits a preview, or returns the outcome of one that is committed.
    pub(crate) async fn commit(
        self: &Arc<Self>,
        ctx: &ToolContext,
        caller: &Caller,
        id: &str,
    ) -> Result<ActionResult> {
        let action = self.action_of(caller, id).await?;
        // From here on the work goes on even if the caller hangs up.
        let (this, ctx, caller) = (Arc::clone(self), ctx.clone(), caller.clone());
        let (action, replayed) = detached(async move {
            match action.state {
                State::Previewed | State::Cancelled => this.accept(&ctx, &caller, action).await,
                _ => Ok((this.refreshed(action).await, true)),
            }
        })
        .await?;
        let action = self.outcome(action).await;
        action.result(self.chain(action.plan.chain_id)?.spec(), replayed)
    }

    /// Drops a preview. Dropping it again changes nothing.
    pub(crate) async fn cancel(&self, caller: &Caller, id: &str) -> Result<()> {
        let action = self.action_of(caller, id).await?;
        if action.state == State::Cancelled || self.ledger.cancel_preview(&action).await? {
            return Ok(());
        }
        Err(NOT_CANCELLABLE.error(
            "This action is committed, and was not stopped. While its transaction is unmined, \
             `wallet_cancel_transaction` can try to replace it.",
        ))
    }

    /// Any caller's action.
    pub(crate) async fn find(&self, id: &str) -> Result<Action> {
        let id = id.trim().to_lowercase();
        let well_formed = id.len() <= 64 && id.bytes().all(|byte| byte.is_ascii_graphic());
        let action = if well_formed { self.ledger.action(&id).await? } else { None };
        action.ok_or_else(|| unknown_action(&id))
    }

    /// Another caller's action gets the same answer as none at all.
    pub(crate) async fn action_of(&self, caller: &Caller, id: &str) -> Result<Action> {
        let action = self.find(id).await?;
        if action.caller == caller.id() {
            return Ok(action);
        }
        Err(self.refused(caller, &action.tool, Some(&action.id), unknown_action(&action.id)).await)
    }

    /// The action once it is in its lane, and whether another call put it there.
    async fn accept(
        self: &Arc<Self>,
        ctx: &ToolContext,
        caller: &Caller,
        mut action: Action,
    ) -> Result<(Action, bool)> {
        let turn = self.followers.turn(action.lane()).await;
        let mut races = 0;
        let outcome = loop {
            let refusal = match self.try_to_accept(ctx, caller, &action).await {
                Ok(accepted) => break Ok((accepted, false)),
                Err(refusal) => refusal,
            };
            // A refusal may be due to another process having just committed this very action.
            action = self.find(&action.id).await.unwrap_or(action);
            races += 1;
            if !matches!(action.state, State::Previewed | State::Cancelled) {
                break Ok((action.clone(), true));
            } else if !refusal.is(RACED) || races == MAX_RACES {
                break Err(refusal);
            }
        };
        self.follow(turn);
        match outcome {
            Err(error) => Err(self.refused(caller, &action.tool, Some(&action.id), error).await),
            accepted => accepted,
        }
    }

    async fn try_to_accept(
        &self,
        ctx: &ToolContext,
        caller: &Caller,
        action: &Action,
    ) -> Result<Action> {
        let Action { plan, tagged_exit, by_owner, .. } = action;
        let custody = self.check_committable(action)?;
        custody.unlock().await?;
        let actor = Actor::Own(custody);
        let mut lane = self.ledger.lane(action.lane()).await?;
        let view = self.observe(&mut lane).await?;
        if lane.actions.iter().any(|other| other.id == action.id)
            || self.earlier(caller, action.once.as_ref()).await?.is_some()
        {
            return Err(once::taken());
        }
        once::refuse_twin(&lane, &action.tool, plan)?;
        if view.now() > plan.deadline {
            return Err(super::lane::too_late());
        }

        let policy = self.policy(&action.waived).await?;
        let (tagged_exit, by_owner) = (*tagged_exit, *by_owner);
        let case = Case {
            plan,
            view: &view,
            policy: &policy,
            actor,
            lane: &lane.actions,
            tagged_exit,
            by_owner,
            just_planned: false,
        };
        let (appraisal, _) = assess(ctx, case).await?;
        if lane.pending().count() >= MAX_QUEUE && !appraisal.exit && plan.replaces.is_none() {
            let message = format!("{MAX_QUEUE} actions are waiting. See `wallet_get_pending`.");
            return Err(QUEUE_FULL.error(message));
        }
        let spending = Sample::Spending(view.chain_name(), appraisal.reserved.value.to_f64());
        self.ledger.reserve(&mut lane, Action { appraisal, ..action.clone() }, &policy).await?;
        self.metrics.record(spending);

        // The view is fresh, so the first transaction can go at once. If not, the follower sends it.
        let index = lane.actions.len() - 1;
        if let Err(error) = self.act(&mut lane, &view).await {
            tracing::debug!(%error, action = action.id, "the first transaction waits");
        }
        Ok(Action::clone(&lane.committed(index)))
    }

    pub(super) fn check_committable(&self, action: &Action) -> Result<&crate::Custody> {
        let (custody, chain) = (self.custody()?, self.chain(action.plan.chain_id)?.spec());
        if action.state == State::Cancelled {
            return Err(CANCELLED.error("This preview was cancelled. Make a new one."));
        }
        if clock::now() > action.expires_at {
            self.metrics.record(Sample::CapabilityExpired);
            return Err(Limit::PreviewSeconds
                .code()
                .error("This preview has expired. Make a new one, and check its figures."));
        }
        if !chain.own_endpoints {
            return Err(PUBLIC_ENDPOINT.error(format!(
                "The keyless endpoints of {} serve only reads and previews. The owner must set {}.",
                chain.name,
                bardo_tools_runtime::spec::rpc_variable(&chain.name)
            )));
        }
        if !self.can_sign_for(action) {
            let message = format!(
                "This preview is for the wallet {}, not for {}.",
                action.plan.wallet,
                custody.wallet()
            );
            return Err(Code::WALLET_MISMATCH.error(message));
        }
        Ok(custody)
    }
}

fn unknown_action(id: &str) -> bardo_tools_core::Error {
    Code::UNKNOWN_ACTION.error(format!(
        "You have no action {}. Pass the `action_id` of your own preview.",
        echo(id)
    ))
}
