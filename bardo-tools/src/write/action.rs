//! One write, from its preview to its outcome. This is the record that the store keeps.

use std::fmt;

use alloy_primitives::{Address, B256, Bytes, I256, U256};
use bardo_tools_core::plan::{ActionResult, ActionStatus, Call, OtherChange, SignedAmount, Tally};
use bardo_tools_core::{Code, Error, Plan, Result};
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::chain::fees::Fees;
use bardo_tools_runtime::rehearsal::{Gauge, SentCall, signed};
use serde::{Deserialize, Serialize};

use super::Rule;
use super::assess::{Appraisal, Bounds, Cost};
use super::script::{Actor, Op, Role};

const REVERTED: Code = Code::new("EXECUTION_REVERTED");
const REPLACED: Code = Code::new("EXECUTION_REPLACED");

/// One sender on one chain. Its actions run one after the other, as its nonces do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LaneId {
    pub(crate) chain_id: u64,
    pub(crate) sender: Address,
}

impl fmt::Display for LaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:#x}", self.chain_id, self.sender)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Previewed,
    /// A preview that its caller dropped.
    Cancelled,
    Pending,
    Confirmed,
    Reverted,
    Replaced,
    /// Committed, but stopped before any transaction was sent.
    Refused,
}

impl State {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Previewed => "previewed",
            Self::Cancelled => "cancelled",
            Self::Pending => "pending",
            Self::Confirmed => "confirmed",
            Self::Reverted => "reverted",
            Self::Replaced => "replaced",
            Self::Refused => "refused",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Action {
    pub(crate) id: String,
    pub(crate) state: State,
    pub(crate) tool: String,
    pub(crate) caller: String,
    pub(super) by_owner: bool,
    pub(super) tagged_exit: bool,
    pub(super) waived: Vec<Rule>,
    pub(super) sender: Address,
    pub(crate) created_at: u64,
    /// When the preview lapses.
    pub(crate) expires_at: u64,
    /// The idempotency key of the call that made it, and the digest of that call.
    pub(super) once: Option<(String, B256)>,
    pub(crate) plan: Plan,
    pub(crate) expected: Tally,
    /// From the preview; from the commit once there is one.
    pub(super) appraisal: Appraisal,
    pub(crate) progress: Progress,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The first op of the script that has not been tried.
    pub(super) cursor: usize,
    pub(crate) txs: Vec<Tx>,
    /// Why no further step will be signed, if the chain does not tell.
    pub(super) stopped: Option<Error>,
    /// Whether there is nothing left to sign.
    pub(super) done: bool,
    pub(super) warnings: Vec<String>,
    pub(super) settled_at: Option<u64>,
}

/// One nonce, and everything that was signed for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tx {
    /// Its op in the script. A replacement has none.
    pub(super) op: Option<usize>,
    pub(crate) nonce: u64,
    /// Oldest first. Any one of them may be mined.
    pub(super) attempts: Vec<Attempt>,
    pub(super) broadcasts: u32,
    pub(super) broadcast_at: u64,
    /// It was reported as replaced, so even after a reorganisation it must never run.
    pub(super) abandoned: bool,
    pub(crate) fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub(super) hash: B256,
    pub(super) raw: Bytes,
    pub(super) call: Call,
    pub(super) fees: Fees,
    pub(super) signed_at: u64,
    /// It spends the nonce on nothing, in place of the op.
    pub(super) cancels: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fate {
    InFlight,
    Mined(Mined),
    /// The nonce was spent by a transaction that is none of ours, as first seen at this block and time.
    Displaced {
        block: u64,
        at: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mined {
    pub(super) hash: B256,
    pub(super) block: u64,
    pub(super) block_hash: B256,
    pub(super) gas_used: u64,
    pub(super) fee: U256,
    pub(super) cancelled: bool,
    /// False if it reverted, or if it did nothing, as when a token returns false.
    pub(super) success: bool,
    pub(super) changes: Vec<(Gauge, I256)>,
    pub(super) other_changes: Vec<OtherChange>,
    pub(super) verified: bool,
}

impl Tx {
    pub(super) fn latest(&self) -> &Attempt {
        self.attempts.last().expect("a transaction is stored with its first attempt")
    }

    pub(super) fn mined(&self) -> Option<&Mined> {
        match &self.fate {
            Fate::Mined(mined) => Some(mined),
            _ => None,
        }
    }

    pub(crate) fn is_in_flight(&self) -> bool {
        self.fate == Fate::InFlight
    }

    pub(super) fn succeeded(&self) -> bool {
        self.mined().is_some_and(|mined| mined.success && !mined.cancelled)
    }

    pub(crate) fn hash(&self) -> B256 {
        self.mined().map_or_else(|| self.latest().hash, |mined| mined.hash)
    }
}

impl Action {
    pub(crate) fn lane(&self) -> LaneId {
        LaneId { chain_id: self.plan.chain_id, sender: self.sender }
    }

    pub(super) fn op(&self, tx: &Tx) -> Option<&Op> {
        self.appraisal.script.ops.get(tx.op?)
    }

    pub(super) fn is_cleanup(&self, tx: &Tx) -> bool {
        self.op(tx).is_some_and(Op::is_cleanup)
    }

    pub(super) fn mined(&self) -> impl Iterator<Item = &Mined> {
        self.progress.txs.iter().filter_map(Tx::mined)
    }

    /// What its mined transactions changed, gauge by gauge.
    pub(super) fn landed(&self) -> Vec<(Gauge, I256)> {
        let mut totals: Vec<(Gauge, I256)> = Vec::new();
        for (gauge, change) in self.mined().flat_map(|mined| &mined.changes) {
            match totals.iter_mut().find(|(known, _)| known == gauge) {
                Some((_, total)) => *total = total.saturating_add(*change),
                None => totals.push((gauge.clone(), *change)),
            }
        }
        totals
    }

    pub(super) fn fees_paid(&self) -> U256 {
        self.mined().map(|mined| mined.fee).sum()
    }

    /// The calls that are still to be mined if all goes well.
    pub(super) fn outstanding(&self, chain: &ChainSpec, actor: Actor<'_>) -> Result<Vec<SentCall>> {
        let Progress { txs, cursor, done, .. } = &self.progress;
        if self.state != State::Pending || self.plan.replaces.is_some() {
            return Ok(Vec::new());
        }
        let in_flight = txs.iter().filter(|tx| tx.is_in_flight());
        let mut calls: Vec<_> = in_flight
            .map(|tx| SentCall { from: self.sender, call: tx.latest().call.clone() })
            .collect();
        let failed = self.failure().is_some();
        for op in self.appraisal.script.ops.iter().skip(*cursor).filter(|_| !done) {
            if if failed { op.is_cleanup() } else { op.is_expected() } {
                calls.extend(actor.send(chain, op.calls.clone())?);
            }
        }
        Ok(calls)
    }

    /// Why it cannot be completed, if it cannot, with the state that this leads to.
    pub(super) fn failure(&self) -> Option<(State, Error)> {
        let mut steps = self.progress.txs.iter().filter(|tx| !self.is_cleanup(tx));
        let on_chain = steps.find_map(|tx| {
            let label = self.op(tx).map_or("The replacement", |op| &op.label);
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
            Some((
                state,
                code.error(format!(
                    "\"{label}\" {what}, so no later step ran. {}",
                    self.whereabouts()
                )),
            ))
        });
        on_chain.or_else(|| {
            let state = if self.progress.txs.is_empty() { State::Refused } else { State::Reverted };
            Some((state, self.progress.stopped.clone()?))
        })
    }

    fn whereabouts(&self) -> &'static str {
        if self.landed().is_empty() {
            "No funds moved; only gas was spent."
        } else {
            "`actual` shows what the earlier steps moved; the rest is still in the wallet."
        }
    }

    /// What it counts for in the budget: the worst case until it is settled.
    pub(super) fn cost(&self) -> Cost {
        let Appraisal { reserved, assets, exit, .. } = &self.appraisal;
        let txs = &self.progress.txs;
        // Whatever took the nonce may have done the same thing.
        if self.state == State::Pending
            || txs.iter().any(|tx| matches!(tx.fate, Fate::Displaced { .. }))
        {
            return reserved.clone();
        }
        let acts = |tx: &Tx| {
            self.op(tx).is_some_and(|op| matches!(op.role, Role::Step { .. } | Role::Approve(_)))
        };
        let acted = txs.iter().any(|tx| tx.succeeded() && acts(tx));
        let gas = assets.gas_value(self.fees_paid());
        let loss = match Bounds::of(&self.plan).loss(
            assets,
            &self.landed(),
            self.state == State::Confirmed,
        ) {
            Some(loss) if self.mined().all(|mined| mined.verified) => loss + gas.clone(),
            _ => reserved.loss.clone(),
        };
        match (exit, &self.plan.replaces) {
            (true, _) => Cost { exit_gas: gas, ..Cost::default() },
            // The action that it sped up pays.
            (_, Some(_)) => Cost::default(),
            _ if txs.is_empty() => Cost::default(),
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
            other_changes: self.mined().flat_map(|mined| mined.other_changes.clone()).collect(),
            gas_used: self.mined().map(|mined| mined.gas_used).sum(),
            fee: SignedAmount::new(signed(self.fees_paid()), 18),
            verified: self.state != State::Pending && self.mined().all(|mined| mined.verified),
        }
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
    pub(super) fn result(&self, chain: &ChainSpec) -> Result<ActionResult> {
        let status = match (self.state, self.error()) {
            (State::Refused, Some(error)) => return Err(error),
            (State::Confirmed, _) => ActionStatus::Confirmed,
            (State::Reverted, _) => ActionStatus::Reverted,
            (State::Replaced, _) => ActionStatus::Replaced,
            _ => ActionStatus::Pending,
        };
        Ok(ActionResult {
            action_id: self.id.clone(),
            status,
            summary: self.plan.summary.clone(),
            chain: chain.name.clone(),
            tx_hashes: self.progress.txs.iter().map(|tx| tx.hash().into()).collect(),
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
