//! The effects that settle later, beyond a rehearsal's sight. The pipeline decodes what it is to
//! sign, and holds each field to what is declared here.

use alloy_primitives::{Address, Bytes, U256};
use serde::{Deserialize, Serialize};

use super::{Plan, Quantity};

/// A UniswapX order, which the pipeline signs and posts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// The order as its reactor takes it.
    pub encoded: Bytes,
    /// What a filler may take from the wallet.
    pub sells: Quantity,
    /// The least that a filler must pay for it.
    pub buys: Quantity,
    /// Who is paid.
    pub recipient: Address,
    /// The last second at which it can be filled.
    pub expires_at: u64,
}

/// An Across deposit, which is its plan's only step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crossing {
    /// The id of the far chain.
    pub to_chain: u64,
    /// Who is paid there.
    pub recipient: Address,
    /// What leaves the wallet.
    pub sends: Quantity,
    /// The least of the same asset that arrives, in the units of what is sent.
    pub at_least: U256,
}

impl Plan {
    /// Places an order. Such a plan has no steps: the pipeline adds the approval.
    pub fn places(self, order: Order) -> Self {
        Self { deadline: self.deadline.min(order.expires_at), order: Some(order), ..self }
    }

    /// Lowers Permit2's allowance after the steps, by what stood for an order that they cancel.
    pub fn releases(mut self, approved: Quantity) -> Self {
        self.releases.push(approved);
        self
    }

    /// Declares what the plan's step sends to another chain.
    pub fn crosses(self, crossing: Crossing) -> Self {
        let Quantity { token, raw } = crossing.sends;
        Self { crossing: Some(crossing), ..self }.spends(token, raw)
    }
}
