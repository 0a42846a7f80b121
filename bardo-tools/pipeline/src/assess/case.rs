//! A plan to be judged, and its circumstances.

use std::sync::Arc;

use alloy_primitives::Address;
use bardo_tools_core::Result;
use bardo_tools_core::plan::{Call, Intent};
use bardo_tools_runtime::rehearsal::SentCall;
use bardo_tools_runtime::{ChainSpec, View};

use crate::action::{Action, Proposal};
use crate::custody::Custody;
use crate::lane;
use crate::policy::Policy;

#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub(crate) plan: &'a Intent,
    pub(crate) view: &'a View,
    pub(crate) policy: &'a Policy,
    pub(crate) actor: Actor<'a>,
    /// The lane's actions. What is not mined of those that go first is rehearsed first.
    pub(crate) lane: &'a [Arc<Action>],
    pub(crate) tagged_exit: bool,
    pub(crate) by_owner: bool,
    /// Whether the plan was made at this very block, so that its floors can be judged.
    pub(crate) just_planned: bool,
}

impl<'a> Case<'a> {
    /// A plan that a tool has just made.
    pub(crate) fn new(
        plan: &'a Intent,
        view: &'a View,
        policy: &'a Policy,
        actor: Actor<'a>,
        tagged_exit: bool,
    ) -> Self {
        Self {
            plan,
            view,
            policy,
            actor,
            lane: &[],
            tagged_exit,
            by_owner: false,
            just_planned: true,
        }
    }

    /// A plan that was previewed earlier.
    pub(crate) fn of(
        proposal: &'a Proposal,
        view: &'a View,
        policy: &'a Policy,
        actor: Actor<'a>,
    ) -> Self {
        let Proposal { ref plan, tagged_exit, by_owner, .. } = *proposal;
        Self { by_owner, just_planned: false, ..Self::new(plan, view, policy, actor, tagged_exit) }
    }

    /// The pending actions that go before it. An exit waits only for exits, and a replacement for
    /// nothing.
    pub(super) fn ahead(self, exit: bool) -> impl Iterator<Item = &'a Action> + Clone {
        let queue = if self.plan.replacement().is_some() { &[] } else { self.lane };
        queue
            .iter()
            .map(|it| &**it)
            .filter(move |it| it.is_pending() && (it.appraisal.exit || !exit))
    }

    /// The action whose transaction it replaces, if that is one of ours.
    pub(super) fn original(self) -> Option<&'a Action> {
        lane::original(self.plan.replacement()?, self.lane).map(|(_, action, _)| action)
    }
}

/// Who makes a plan's calls.
#[derive(Clone, Copy)]
pub(crate) enum Actor<'a> {
    /// The registry's own wallet.
    Own(&'a Custody),
    /// An account that will sign for itself, one plain transaction at a time.
    Other(Address),
}

impl Actor<'_> {
    pub(crate) fn sender(self) -> Address {
        match self {
            Self::Own(custody) => custody.sender(),
            Self::Other(account) => account,
        }
    }

    /// The transactions that make these calls of the wallet.
    pub(crate) fn send(self, chain: &ChainSpec, calls: Vec<Call>) -> Result<Vec<SentCall>> {
        let calls = match self {
            Self::Own(custody) => custody.transactions(chain, calls)?,
            Self::Other(_) => calls,
        };
        Ok(calls.into_iter().map(|call| SentCall { from: self.sender(), call }).collect())
    }
}
