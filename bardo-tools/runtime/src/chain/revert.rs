//! Puts revert data into words.

use alloy_primitives::hex;
use alloy_sol_types::{Panic, Revert, SolError};

/// What a contract reverted with, if it said anything. The contract chose it: it is outside text.
pub fn revert_reason(data: &[u8]) -> Option<String> {
    if let Ok(revert) = Revert::abi_decode(data) {
        return Some(revert.reason);
    }
    if let Ok(panic) = Panic::abi_decode(data) {
        return Some(panic.to_string());
    }
    data.get(..4).map(|selector| format!("custom error {}", hex::encode_prefixed(selector)))
}
