//! One write, from its preview to its outcome. This is the record that the store keeps.
//!
//! Stored records must stay readable, a plan's too: give a new field `#[serde(default)]`.

use std::fmt;

use alloy_primitives::{Address, B256, Bytes, I256, U256};
use bardo_tools_core::plan::{Call, OtherChange, Tally};
use bardo_tools_core::{Code, Error, Plan, Result};
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::chain::fees::Fees;
use bardo_tools_runtime::rehearsal::{Gauge, SentCall};
use serde::{Deserialize, Serialize};

use super::Rule;
use super::assess::Appraisal;
use super::orders::Placement;
use super::script::{Actor, Op};

const CUT_SHORT: Code = Code::new("EXECUTION_CUT_SHORT");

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
    #[serde(default)]
    pub(super) order: Option<Placement>,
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
    #[serde(default)]
    pub(super) gas_limit: u64,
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

    pub(super) fn is_displaced(&self) -> bool {
        matches!(self.fate, Fate::Displaced { .. })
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

    /// The calls that are still to be mined if all goes well. A transaction below `next_nonce` is in
    /// the chain's state already, even if its receipt has not been seen.
    pub(super) fn outstanding(
        &self,
        chain: &ChainSpec,
        actor: Actor<'_>,
        next_nonce: u64,
    ) -> Result<Vec<SentCall>> {
        let Progress { txs, cursor, done, .. } = &self.progress;
        if self.state != State::Pending || self.plan.replaces.is_some() {
            return Ok(Vec::new());
        }
        let in_flight = txs.iter().filter(|tx| tx.is_in_flight() && tx.nonce >= next_nonce);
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

    /// Gives up the steps that are not signed yet. That is for good, even if a reorganisation undoes
    /// the cause: whoever was told of it may have made the action again.
    pub(super) fn cut_short(&mut self, why: &str) {
        let mut rest = self.appraisal.script.ops.iter().skip(self.progress.cursor);
        if rest.any(|op| !op.is_cleanup()) {
            self.progress.stopped.get_or_insert_with(|| CUT_SHORT.error(why));
        }
    }
}
