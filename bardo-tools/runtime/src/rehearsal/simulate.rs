//! `eth_simulateV1`.

use alloy_primitives::{Address, Bytes, Log, U64};
use alloy_sol_types::SolCall;
use bardo_tools::plan::Call;
use bardo_tools::{Code, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::StateOverride;
use crate::View;
use crate::chain::erc20::IERC20;
use crate::chain::revert_reason;
use crate::rpc::RpcError;

/// The node would not rehearse. No rehearsal, no write.
pub const REHEARSAL_UNAVAILABLE: Code = Code::new("EXECUTION_REHEARSAL_UNAVAILABLE");

/// A call and its sender.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SentCall {
    /// The sender.
    pub from: Address,
    /// The call.
    pub call: Call,
}

impl SentCall {
    /// As the transaction object of `eth_call`, `eth_estimateGas` and `eth_simulateV1`.
    pub fn to_json(&self) -> Value {
        let Call { to, value, data } = &self.call;
        json!({ "from": self.from, "to": to, "value": value, "data": data })
    }
}

/// How one simulated call went.
#[derive(Clone, Debug)]
pub struct Simulated {
    /// False if it reverted, or if it was an ERC-20 `transfer` or `approve` that returned false.
    pub success: bool,
    /// Its gas, net of refunds: too low for a gas limit.
    pub gas_used: u64,
    /// What it returned or reverted with.
    pub data: Bytes,
    /// Its logs.
    pub logs: Vec<Log>,
}

impl Simulated {
    /// Why it failed, if it said. This is outside text.
    pub fn failure_reason(&self) -> Option<String> {
        match self.success {
            true => None,
            false if is_false(&self.data) => Some("returned false".into()),
            false => revert_reason(&self.data),
        }
    }
}

#[derive(Deserialize)]
struct BlockReply {
    calls: Vec<CallReply>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallReply {
    status: U64,
    gas_used: U64,
    #[serde(default)]
    return_data: Bytes,
    logs: Option<Vec<Log>>,
    error: Option<CallError>,
}

/// Geth puts a revert's bytes here; anvil puts them in `returnData`.
#[derive(Deserialize)]
struct CallError {
    data: Option<Bytes>,
}

impl View {
    /// Runs calls one after the other in a block on top of this one. They pay no fees.
    pub async fn simulate(
        &self,
        calls: &[SentCall],
        overrides: StateOverride,
    ) -> Result<Vec<Simulated>> {
        let block = json!({
            "blockOverrides": {
                // Anvil would keep the last number, and a contract that works once a block would rest.
                "number": U64::from(self.block().number + 1),
                "time": U64::from(self.now().max(self.block().timestamp + 1)),
            },
            "stateOverrides": overrides,
            "calls": calls.iter().map(SentCall::to_json).collect::<Vec<_>>(),
        });
        let params =
            (json!({ "blockStateCalls": [block] }), json!({ "blockHash": self.block().hash }));
        let refused = |why: &str| {
            let chain = &self.spec().name;
            let message = format!(
                "The node would not rehearse this. The sender may lack the native coin that it \
                 sends, or the endpoint of {chain} may lack `eth_simulateV1`."
            );
            REHEARSAL_UNAVAILABLE.error(message).with_outside_text(why)
        };
        match self.node().request::<[BlockReply; 1]>("eth_simulateV1", params).await {
            Ok([block]) if block.calls.len() == calls.len() => {
                Ok(calls.iter().zip(block.calls).map(outcome).collect())
            }
            Ok(_) => Err(refused("it left out some of the calls")),
            Err(RpcError::Refused(refusal)) => Err(refused(&refusal.message)),
            Err(RpcError::Unanswered(error)) => Err(error),
        }
    }
}

fn outcome((sent, reply): (&SentCall, CallReply)) -> Simulated {
    let data = reply.error.and_then(|error| error.data).unwrap_or(reply.return_data);
    let answers_with_bool = [IERC20::transferCall::SELECTOR, IERC20::approveCall::SELECTOR]
        .iter()
        .any(|selector| sent.call.data.starts_with(selector));
    Simulated {
        success: !(reply.status.is_zero() || answers_with_bool && is_false(&data)),
        gas_used: reply.gas_used.to(),
        data,
        logs: reply.logs.unwrap_or_default(),
    }
}

fn is_false(data: &[u8]) -> bool {
    data == [0; 32]
}
