//! Turns a plan into transactions: exact approvals, the steps, and what takes the approvals back.
//!
//! An allowance ends where it started. One that stands, for an open order say, is raised by what a
//! step draws, not used up.

mod standing;
mod writer;

use alloy_primitives::{Address, U256};
use bardo_tools_core::Result;
use bardo_tools_core::plan::{Allowance, Approval, Call};
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::rehearsal::SentCall;
use serde::{Deserialize, Serialize};

use crate::Custody;

/// Who makes a plan's calls.
#[derive(Clone, Copy)]
pub(super) enum Actor<'a> {
    /// The registry's own wallet.
    Own(&'a Custody),
    /// An account that will sign for itself, one plain transaction at a time.
    Other(Address),
}

impl Actor<'_> {
    pub(super) fn sender(self) -> Address {
        match self {
            Self::Own(custody) => custody.sender(),
            Self::Other(account) => account,
        }
    }

    /// The transactions that make these calls of the wallet.
    pub(super) fn send(self, chain: &ChainSpec, calls: Vec<Call>) -> Result<Vec<SentCall>> {
        let calls = match self {
            Self::Own(custody) => custody.transactions(chain, calls)?,
            Self::Other(_) => calls,
        };
        Ok(calls.into_iter().map(|call| SentCall { from: self.sender(), call }).collect())
    }
}

/// The transactions of a plan, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Script {
    pub(super) ops: Vec<Op>,
    /// The most that each allowance it touches may be left at.
    pub(super) ceilings: Vec<(Allowance, U256)>,
}

/// One transaction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Op {
    pub(super) label: String,
    /// Several if they go as one batch, or if permits will stand in for the first ones.
    pub(super) calls: Vec<Call>,
    pub(super) role: Role,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    /// Prepares an allowance for what follows.
    Prepare,
    /// Sets an allowance that the plan leaves standing.
    Approve(Approval),
    /// Step number `index` of the plan, whose own call is `calls[at]`.
    Step { index: usize, at: usize, permits: Vec<Approval> },
    /// Takes an allowance back to `standing`, if it is above. It is `expected` if the step before
    /// may draw less than its limit; otherwise only a failure or a partial fill calls for it.
    Restore { standing: Approval, expected: bool },
    /// Follows a `Restore` to zero, for a token that approves only from zero. It puts back a
    /// standing allowance that the script has left at zero.
    Reinstate { expected: bool },
    /// Signs the plan's order and posts it. It is no transaction.
    Post,
    /// Cancels, on chain, an order that was signed but not seen to be posted.
    Void,
}

impl Op {
    pub(super) fn is_cleanup(&self) -> bool {
        matches!(self.role, Role::Restore { .. } | Role::Reinstate { .. } | Role::Void)
    }

    /// Whether it runs when all goes well.
    pub(super) fn is_expected(&self) -> bool {
        !matches!(
            self.role,
            Role::Restore { expected: false, .. }
                | Role::Reinstate { expected: false }
                | Role::Void
        )
    }
}
