//! Gathers into one plan as much of an exit as fits.
//!
//! The pipeline judges the plan each time that it grows. What it refuses is halved until the item at
//! fault stands alone, which is left out and named, and takes nothing else with it.

use bardo_tools_account::approvals::{AuditCoverage, Grant, Skipped, left_out};
use bardo_tools_runtime::oversight::{Venues, dry_run};
use bardo_tools_runtime::positions::{Position, Searched};
use bardo_tools_runtime::prelude::*;

use super::item::{Extended, Item};
use super::transactions_per_call;
use crate::holdings::MAX_SHOWN;

/// Anyone can give the wallet positions and approvals that cannot be ended.
const MAX_FAILURES: usize = 40;

#[output]
struct Details<'a> {
    done: &'a [String],
    /// What did not fit in this call.
    next_call: &'a [String],
    cannot_exit: &'a [Left],
    protocols: &'a [Searched],
    approvals: Option<&'a AuditCoverage>,
}

#[output]
struct Left {
    what: String,
    error: Error,
}

pub(super) struct Exit<'a> {
    pub(super) ctx: &'a ToolContext,
    pub(super) view: &'a View,
    pub(super) slippage: Bps,
    empty: Plan,
    plan: Plan,
    room: usize,
    transactions: usize,
    failures: usize,
    revoked: usize,
    has_familiar: bool,
    done: Vec<String>,
    next_call: Vec<String>,
    left: Vec<Left>,
}

impl<'a> Exit<'a> {
    pub(super) fn new(ctx: &'a ToolContext, view: &'a View, empty: Plan, slippage: Bps) -> Self {
        let (transactions, failures, revoked, done, next_call, left) = Default::default();
        let (room, plan) = (transactions_per_call(view, &empty), empty.clone());
        Self {
            ctx,
            view,
            slippage,
            empty,
            plan,
            room,
            transactions,
            failures,
            revoked,
            has_familiar: false,
            done,
            next_call,
            left,
        }
    }

    /// Each item, and whether its contracts are familiar. Approvals could drain what comes out, so
    /// they lead, with up to half the room. Loans follow what may repay them. A stranger's contract
    /// can pass one rehearsal and fail the next, which stops the whole plan, so those wait for a
    /// call of their own. What cannot even be planned, such as a withdrawal that is not due, comes
    /// with its error and takes no turn: anyone can give the wallet hundreds of those.
    pub(super) async fn in_order<'i>(
        &self,
        positions: &'i [Position],
        grants: &'i [Grant],
        venues: &Venues,
    ) -> Vec<(Item<'i>, Result<bool>)> {
        let spec = self.view.spec();
        let is_familiar = |at: Address| {
            venues.allows(self.view, at) || spec.is_listed(at) || venues.used.contains(&at)
        };
        let drafts = positions
            .iter()
            .take(MAX_SHOWN)
            .map(|it| it.handle.exit(self.ctx, self.view, self.empty.clone(), self.slippage));
        let mut drafts = join_all(drafts.collect::<Vec<_>>()).await.into_iter();

        let (mut ranked, mut refused) = (Vec::new(), Vec::new());
        for position in positions {
            let (item, by_venue) = (Item::Position(position), is_familiar(*position.venue));
            let (familiar, rank) = match (drafts.next(), position.debts.is_empty()) {
                (Some(Ok(draft)), is_free) => {
                    (draft.contracts().all(is_familiar), if is_free { 1 } else { 2 })
                }
                // What comes out before it may repay it.
                (_, false) => (by_venue, 2),
                (None, true) => (by_venue, 4),
                (Some(Err(error)), true) => {
                    refused.push((item, Err(error)));
                    continue;
                }
            };
            ranked.push((!familiar, rank, item));
        }
        for (index, grant) in grants.iter().enumerate() {
            let familiar = is_familiar(grant.contract);
            let rank = if familiar && index < self.room / 2 { 0 } else { 3 };
            ranked.push((!familiar, rank, Item::Grant(grant)));
        }
        ranked.sort_by_key(|(strange, rank, _)| (*strange, *rank));
        ranked.into_iter().map(|(strange, _, item)| (item, Ok(!strange))).chain(refused).collect()
    }

    /// Each judgement costs round trips, so as many items as could fit are judged together.
    pub(super) async fn add_all(&mut self, items: &[Item<'_>], is_familiar: bool) {
        let mut runs: Vec<_> = items.chunks(self.room).rev().collect();
        while let Some(run) = runs.pop() {
            if !self.settle(run, is_familiar).await {
                let (first, second) = run.split_at(run.len() / 2);
                runs.extend([second, first]);
            }
        }
    }

    /// Adds all of `run`, or names it as left. False if its items may fare differently.
    async fn settle(&mut self, run: &[Item<'_>], is_familiar: bool) -> bool {
        let names = || run.iter().map(|item| item.name());
        if self.transactions >= self.room || self.failures >= MAX_FAILURES {
            self.next_call.extend(names());
            return true;
        }
        let (is_first, is_alone) = (self.done.is_empty(), run.len() == 1);
        let may_join = is_familiar || !self.has_familiar;
        let error = match self.judge(&self.plan, run, is_familiar).await {
            Ok((Extended { plan, partial }, transactions))
                if may_join && transactions <= self.room || is_first && is_alone =>
            {
                (self.plan, self.transactions) = (plan, transactions);
                self.done.extend(names());
                self.has_familiar |= is_familiar;
                self.revoked += run.iter().filter(|item| matches!(item, Item::Grant(_))).count();
                for item in partial {
                    self.leave(item, Code::CANNOT_EXIT.error("Only part of it can come out now."));
                }
                return true;
            }
            Ok(_) if is_alone || !may_join => None,
            Err(error) if is_alone && is_first => Some(error),
            // It may only not fit beside the others, as under the limit on one action's gas.
            Err(_) if is_alone => self.judge(&self.empty, run, is_familiar).await.err(),
            _ => return false,
        };
        self.failures += run.len();
        match error {
            Some(error) => self.leave(run[0], error),
            None => self.next_call.extend(names()),
        }
        true
    }

    pub(super) fn leave(&mut self, item: Item<'_>, error: Error) {
        self.left.push(Left { what: item.name(), error });
    }

    /// `plan` with the items, and its number of transactions, if the pipeline takes that as an exit.
    async fn judge<'i>(
        &self,
        plan: &Plan,
        items: &[Item<'i>],
        is_familiar: bool,
    ) -> Result<(Extended<'i>, usize)> {
        let extended = self.extend(plan, items, is_familiar).await?;
        let run = dry_run(self.ctx, self.view, &extended.plan, true).await?;
        if !run.exit {
            return Err(Code::CANNOT_EXIT
                .error("Closing it does not count as an exit. Use its protocol's tool."));
        }
        Ok((extended, run.transactions))
    }

    pub(super) fn finish(
        self,
        protocols: &[Searched],
        approvals: Option<&AuditCoverage>,
    ) -> Result<Plan> {
        let Self { plan, revoked, done, mut next_call, mut left, .. } = self;
        let skipped = left.iter().map(|Left { what, error }| Skipped::because(what.clone(), error));
        let unseen = protocols.iter().filter_map(|Searched { protocol, gap, .. }| {
            Some(Skipped::because(format!("any other {protocol} position"), gap.as_ref()?))
        });
        let mut rest = left_out(&skipped.chain(unseen).collect::<Vec<_>>());
        if !next_call.is_empty() {
            rest += &format!(". {} more need another call", next_call.len());
        }
        let mut gaps: Vec<_> =
            protocols.iter().filter(|it| !it.is_complete()).map(|it| it.protocol).collect();
        gaps.extend((!approvals.is_some_and(AuditCoverage::is_complete)).then_some("approvals"));
        rest += &match gaps.is_empty() {
            true => ". The search was complete".to_owned(),
            false => format!(
                ". The search was incomplete for {}: a later call looks further",
                gaps.join(", ")
            ),
        };

        if done.is_empty() {
            if let Some(passing) = left.iter().find(|it| it.error.retryable()) {
                return Err(passing.error.clone());
            }
            let code = if left.is_empty() { Code::NOTHING_TO_DO } else { Code::CANNOT_EXIT };
            return Err(code.error(format!("Found nothing to close or revoke now{rest}.")));
        }
        let summary = format!(
            "Emergency exit from {} positions and {revoked} approvals{rest}",
            done.len() - revoked
        );
        next_call.truncate(MAX_SHOWN);
        left.truncate(MAX_SHOWN);
        let details = Details {
            done: &done,
            next_call: &next_call,
            cannot_exit: &left,
            protocols,
            approvals,
        };
        Ok(plan.summary(summary).details(&details))
    }
}
