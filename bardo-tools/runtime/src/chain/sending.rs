//! What a sender must know before it signs.

use alloy_primitives::{Address, U64};
use bardo_tools::{Code, Result};
use serde_json::json;

use super::{View, revert_reason};
use crate::rehearsal::SentCall;
use crate::rpc::RpcError;
use crate::task::boxed;

/// The node says that a transaction would revert.
pub const WOULD_REVERT: Code = Code::new("EXECUTION_WOULD_REVERT");

impl View {
    /// How many transactions of an account are mined, which is the nonce of its next.
    #[boxed]
    pub async fn nonce(&self, account: Address) -> Result<u64> {
        let params = (account, json!({ "blockHash": self.block().hash }));
        Ok(self.node().request::<U64>("eth_getTransactionCount", params).await?.to())
    }

    /// The least gas limit with which a call goes through on this block.
    #[boxed]
    pub async fn estimate_gas(&self, call: &SentCall) -> Result<u64> {
        let params = (call.to_request(), U64::from(self.block().number));
        match self.node().request::<U64>("eth_estimateGas", params).await {
            Err(RpcError::Refused(refusal)) if refusal.is_revert() => {
                let reason = refusal.revert_data.and_then(|data| revert_reason(&data));
                let error =
                    WOULD_REVERT.error("The transaction would revert now, so it was not signed.");
                Err(error.with_outside_text(&reason.unwrap_or(refusal.message)))
            }
            gas => Ok(gas?.to()),
        }
    }
}
