//! A plan as transactions: exact approvals, the steps, and what takes the approvals back.

use alloy_primitives::U256;
use bardo_tools_core::plan::{Allowance, Approval, Call};
use serde::{Deserialize, Serialize};

/// The transactions of a plan, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Script {
    pub(crate) ops: Vec<Op>,
    /// The most that each allowance it touches may be left at.
    pub(crate) ceilings: Vec<(Allowance, U256)>,
}

/// One transaction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Op {
    pub(crate) label: String,
    /// Several if they go as one batch, or if permits will stand in for the first ones.
    pub(crate) calls: Vec<Call>,
    pub(crate) role: Role,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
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
    pub(crate) fn is_cleanup(&self) -> bool {
        matches!(self.role, Role::Restore { .. } | Role::Reinstate { .. } | Role::Void)
    }

    /// Whether it runs when all goes well.
    pub(crate) fn is_expected(&self) -> bool {
        !matches!(
            self.role,
            Role::Restore { expected: false, .. }
                | Role::Reinstate { expected: false }
                | Role::Void
        )
    }
}
