//! What a sender must know before it signs, and after it sends.

use alloy_primitives::{Address, B256, U64};
use bardo_tools::{Code, Result};
use serde_json::{Value, json};

use super::{Receipt, View, revert_reason};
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

    /// The same count at a block tag, such as `latest` or `pending`, whatever the view's block.
    #[boxed]
    pub async fn nonce_at(&self, account: Address, tag: &'static str) -> Result<u64> {
        Ok(self.node().request::<U64>("eth_getTransactionCount", (account, tag)).await?.to())
    }

    /// The receipt of a transaction that is in this block or an earlier one.
    #[boxed]
    pub async fn receipt(&self, hash: B256) -> Result<Option<Receipt>, RpcError> {
        let height = self.block().number;
        let receipt: Option<Receipt> =
            self.node().request_at_height("eth_getTransactionReceipt", [hash], height).await?;
        Ok(receipt.filter(|receipt| receipt.block_number <= U64::from(height)))
    }

    /// Whether the node has a transaction in a block, or `None` if it does not know it.
    #[boxed]
    pub async fn is_mined(&self, hash: B256) -> Result<Option<bool>, RpcError> {
        let found: Option<Value> = self.node().request("eth_getTransactionByHash", [hash]).await?;
        Ok(found.map(|transaction| transaction["blockNumber"].is_string()))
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
