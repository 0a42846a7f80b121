//! What an action's record amounts to: its failure, its cost and its result.

use bardo_tools_core::plan::{ActionResult, ActionStatus, OtherChange, SignedAmount, Tally};
use bardo_tools_core::{Code, Error, Result};
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::rehearsal::signed;

use super::action::{Mined, Tx};
use super::assess::{Appraisal, Bounds, Cost, mispricing};
use super::script::{Op, Role};
use super::{Action, Fate, State};

const REVERTED: Code = Code::new("EXECUTION_REVERTED");
const REPLACED: Code = Code::new("EXECUTION_REPLACED");

impl Action {
    /// Why it cannot be completed, if it cannot, with the state that this leads to.
    pub(super) fn failure(&self) -> Option<(State, Error)> {
        let mut steps = self.progress.txs.iter().filter(|tx| !self.is_cleanup(tx));
        steps.find_map(|tx| self.failure_of(tx)).or_else(|| {
            let state = if self.progress.txs.is_empty() { State::Refused } else { State::Reverted };
            Some((state, self.progress.stopped.clone()?))
        })
    }

    fn failure_of(&self, tx: &Tx) -> Option<(State, Error)> {
        let (state, code, what) = match &tx.fate {
            Fate::Displaced { .. } => {
                (State::Replaced, REPLACED, "lost its nonce to another transaction")
            }
            Fate::Mined(Mined { cancelled: true, .. }) => {
                (State::Replaced, REPLACED, "was cancelled")
            }
            Fate::Mined(Mined { success: false, .. }) => {
                (State::Reverted, REVERTED, "was mined but failed")
            }
            _ => return None,
        };
        let Some(Op { label, .. }) = self.op(tx) else {
            let message = format!("The replacement {what}. The original tells what became of it.");
            return Some((state, code.error(message)));
        };
        let funds = match (&tx.fate, self.landed().is_empty()) {
            (Fate::Displaced { .. }, _) => {
                "That one may have done the same: check the balances before you repeat this."
            }
            (_, true) => "No funds moved; only gas was spent.",
            (_, false) => {
                "`actual` shows what the earlier steps moved; the rest is still in the wallet."
            }
        };
        Some((state, code.error(format!("\"{label}\" {what}, so no later step ran. {funds}"))))
    }

    /// What it counts for in the budget: the worst case until it is settled.
    pub(super) fn cost(&self) -> Cost {
        let Appraisal { reserved, assets, exit, .. } = &self.appraisal;
        let txs = &self.progress.txs;
        // Whatever took the nonce may have done the same thing.
        if self.state == State::Pending || txs.iter().any(Tx::is_displaced) {
            return reserved.clone();
        }
        let acts = |tx: &Tx| {
            self.op(tx).is_some_and(|op| matches!(op.role, Role::Step { .. } | Role::Approve(_)))
        };
        let acted = txs.iter().any(|tx| tx.succeeded() && acts(tx));
        let gas = assets.gas_value(self.fees_paid());
        if self.plan.order.is_some() && !txs.is_empty() || self.progress.order.is_some() {
            let may_fill = self.progress.order.as_ref().is_some_and(|placed| !placed.lapsed);
            let only_gas = Cost { value: 0_u32.into(), loss: gas, ..reserved.clone() };
            return if may_fill { reserved.clone() } else { only_gas };
        }
        // A deposit of whatever earlier steps brought in may be worth less than was declared.
        let is_as_declared = self.plan.pooled().next().is_none()
            || self.plan.steps.iter().all(|step| step.fills.is_empty());
        let is_certain = is_as_declared && self.mined().all(|mined| mined.verified);
        let loss = match Bounds::of(&self.plan).loss(
            assets,
            &self.landed(),
            self.state == State::Confirmed,
        ) {
            Some(loss) if is_certain && *exit => loss,
            Some(loss) if is_certain && acted => {
                loss + mispricing(&self.plan, assets) + gas.clone()
            }
            Some(loss) if is_certain => loss + gas.clone(),
            _ => reserved.loss.clone(),
        };
        match (exit, &self.plan.replaces) {
            _ if txs.is_empty() => Cost::default(),
            // Its gas has a budget of its own.
            (true, _) => Cost { loss, exit_gas: gas, ..Cost::default() },
            // The action that it sped up pays.
            (_, Some(_)) => Cost::default(),
            _ => Cost {
                value: if acted { reserved.value.clone() } else { 0_u32.into() },
                loss,
                ..reserved.clone()
            },
        }
    }

    /// What its mined transactions did.
    pub(crate) fn actual(&self) -> Tally {
        Tally {
            balance_changes: self.appraisal.assets.balance_changes(&self.landed(), None),
            other_changes: self.other_changes(),
            gas_used: self.mined().map(|mined| mined.gas_used).sum(),
            fee: SignedAmount::new(signed(self.fees_paid()), 18),
            verified: self.state != State::Pending && self.mined().all(|mined| mined.verified),
        }
    }

    /// Each thing once, from its first value to its last. What accrues changes at every step.
    fn other_changes(&self) -> Vec<OtherChange> {
        let mut all: Vec<OtherChange> = Vec::new();
        for change in self.mined().flat_map(|mined| &mined.other_changes) {
            match all.iter_mut().find(|known| known.what == change.what) {
                Some(known) => known.after.clone_from(&change.after),
                None => all.push(change.clone()),
            }
        }
        all
    }

    pub(crate) fn error(&self) -> Option<Error> {
        self.failure().map(|(_, error)| error)
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let left = self.progress.txs.iter().filter(|tx| !tx.is_in_flight() && !tx.succeeded());
        let left =
            left.filter_map(|tx| self.op(tx).filter(|op| op.is_cleanup())).map(leftover_warning);
        self.progress.warnings.iter().cloned().chain(left).collect()
    }

    /// What a commit answers. An action that sent nothing is an error, like any other refusal.
    pub(super) fn result(&self, chain: &ChainSpec, replayed: bool) -> Result<ActionResult> {
        let status = match (self.state, self.error()) {
            (State::Refused, Some(error)) if replayed => {
                return Err(error.followed_by(format!(
                    "This repeats the outcome of action {}; nothing was tried again.",
                    self.id
                )));
            }
            (State::Refused, Some(error)) => return Err(error),
            (State::Confirmed, _) => ActionStatus::Confirmed,
            (State::Reverted, _) => ActionStatus::Reverted,
            (State::Replaced, _) => ActionStatus::Replaced,
            _ => ActionStatus::Pending,
        };
        Ok(ActionResult {
            action_id: self.id.clone(),
            status,
            replayed,
            summary: self.plan.summary.clone(),
            chain: chain.name.clone(),
            tx_hashes: self.progress.txs.iter().map(|tx| tx.hash().into()).collect(),
            order_hash: self.progress.order.as_ref().map(|placed| placed.hash.into()),
            expected: self.expected.clone(),
            actual: self.actual(),
            // What stopped a step may have passed, but its action must not be made again blindly.
            error: self.error().map(Error::not_retryable),
            warnings: self.warnings(),
        })
    }
}

pub(super) fn leftover_warning(cleanup: &Op) -> String {
    format!(
        "\"{}\" did not go through, so an allowance may be left. Check with `safety_audit_approvals`.",
        cleanup.label
    )
}
