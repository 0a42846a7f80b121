//! What a write tool returns in place of sending anything.

use alloy_primitives::{Address, Bytes, U256};

/// The transactions that a write needs. Only the write pipeline can act on it.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The chain to act on.
    pub chain_id: u64,
    /// The calls to make, in order.
    pub calls: Vec<Call>,
}

/// One call from the wallet.
#[derive(Clone, Debug)]
pub struct Call {
    /// The contract or account to call.
    pub to: Address,
    /// Native coin to send along.
    pub value: U256,
    /// The calldata.
    pub data: Bytes,
}
