//! The changes that a plan declares.

use alloy_primitives::{Address, Bytes, I256, U256};
use alloy_sol_types::SolCall;
use serde::{Deserialize, Serialize};

use crate::Bps;

/// A bound on one change. Bounds on the same thing add up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// A token or the native coin leaves the wallet.
    Spends {
        /// What leaves.
        token: Address,
        /// The most that does.
        at_most: U256,
    },
    /// An account, the wallet or another, gets a token or the native coin.
    Receives {
        /// Who gets it.
        account: Address,
        /// What arrives.
        token: Address,
        /// The least that does.
        at_least: U256,
    },
    /// An NFT leaves the wallet.
    GivesNft {
        /// Its contract.
        collection: Address,
        /// Its id.
        id: U256,
        /// Who gets it; `None` if it is burned.
        to: Option<Address>,
        /// The tokens that it stands for.
        worth: Vec<Quantity>,
    },
    /// The wallet gets one NFT.
    GetsNft {
        /// Its contract.
        collection: Address,
        /// The tokens that it stands for.
        worth: Vec<Quantity>,
    },
    /// A holding that is no token balance changes, such as a deposit in a lending market.
    Holds {
        /// Reads the holding.
        probe: Probe,
        /// The token that it is counted in.
        token: Address,
        /// The least that it changes by; negative for a withdrawal.
        at_least: I256,
    },
    /// A debt changes.
    Owes {
        /// Reads the debt.
        probe: Probe,
        /// The token that is owed.
        token: Address,
        /// The most that it changes by; negative for a repayment.
        at_most: I256,
    },
    /// A health factor may fall, though not below the owner's floor.
    Health {
        /// Reads it, with 18 decimals.
        probe: Probe,
    },
}

impl Effect {
    pub(super) fn recipient(&self) -> Option<Address> {
        match self {
            Self::Receives { account, .. } => Some(*account),
            Self::GivesNft { to, .. } => *to,
            _ => None,
        }
    }
}

/// A view call that measures something which is not a token balance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Probe {
    /// What it measures, for the preview.
    pub label: String,
    /// The contract to ask.
    pub contract: Address,
    /// The question.
    pub calldata: Bytes,
    /// Which 32-byte word of the answer is the measure, from 0.
    pub word: usize,
}

impl Probe {
    /// Measures by word number `word` of what `call` returns.
    pub fn new(
        label: impl Into<String>,
        contract: Address,
        call: &impl SolCall,
        word: usize,
    ) -> Self {
        Self { label: label.into(), contract, calldata: call.abi_encode().into(), word }
    }
}

/// So much of a token, in its smallest unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quantity {
    /// The token, or the zero address for the native coin.
    pub token: Address,
    /// The amount.
    pub raw: U256,
}

/// An exchange of one token for another, as it was quoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trade {
    /// What is given.
    pub sold: Quantity,
    /// What is got.
    pub bought: Quantity,
    /// How much worse it may turn out.
    pub slippage: Bps,
    /// How far it moves the price against itself.
    pub price_impact: Bps,
}
