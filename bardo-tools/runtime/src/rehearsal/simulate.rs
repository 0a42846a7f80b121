//! `eth_simulateV1`.

use alloy_primitives::{Address, Bytes, Log, U64, U256};
use alloy_rpc_types_eth::simulate::{SimBlock, SimulatePayload};
use alloy_rpc_types_eth::{BlockOverrides, TransactionInput, TransactionRequest};
use alloy_sol_types::SolCall;
use bardo_tools::plan::Call;
use bardo_tools::{Code, Error, Result};
use serde::Deserialize;
use serde_json::json;

use super::StateOverride;
use crate::View;
use crate::chain::erc20::IERC20;
use crate::chain::revert_reason;
use crate::rpc::{Refusal, RpcError, UNAVAILABLE};
use crate::task::boxed;

/// The node cannot rehearse these calls, and asking again will not help. No rehearsal, no write.
pub const REHEARSAL_UNAVAILABLE: Code = Code::new("EXECUTION_REHEARSAL_UNAVAILABLE");

/// JSON-RPC's "method not found", and EIP-1474's "method not supported".
const NO_SUCH_METHOD_CODES: [i64; 2] = [-32601, -32004];
/// What providers that use other codes say of a method that they do not serve.
const NOT_SERVED: [&str; 8] = [
    "not found",
    "does not exist",
    "not supported",
    "unsupported",
    "not implemented",
    "not available",
    "not allowed",
    "not whitelisted",
];
const NO_FUNDS: [&str; 2] = ["insufficient funds", "outoffunds"];
/// What nodes say of calls that pass a limit of their own, or that their EVM rejects.
const CANNOT_RUN: [&str; 4] = ["gas", "too large", "too big", "evm error"];

/// A rehearsal missed a minimum output or a price limit. A new quote may succeed.
pub const PRICE_MOVED: Code = Code::retryable("EXECUTION_PRICE_MOVED");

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
    pub fn to_request(&self) -> TransactionRequest {
        let Call { to, value, data } = self.call.clone();
        // Every node reads `data`; only newer ones read `input`.
        let input = TransactionInput { input: None, data: Some(data) };
        TransactionRequest::default().from(self.from).to(to).value(value).input(input)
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
    #[boxed]
    pub async fn simulate(
        &self,
        calls: &[SentCall],
        overrides: StateOverride,
    ) -> Result<Vec<Simulated>> {
        let next_block = BlockOverrides {
            // Anvil would keep the last number, and a contract that works once a block would rest.
            number: Some(U256::from(self.block().number + 1)),
            time: Some(self.now().max(self.block().timestamp + 1)),
            ..BlockOverrides::default()
        };
        let block = SimBlock::default()
            .with_block_overrides(next_block)
            .with_state_overrides(overrides)
            .extend_calls(calls.iter().map(SentCall::to_request));
        let params =
            (SimulatePayload::default().extend(block), json!({ "blockHash": self.block().hash }));
        let chain = &self.spec().name;
        match self.node().request::<[BlockReply; 1]>("eth_simulateV1", params).await {
            Ok([block]) if block.calls.len() == calls.len() => {
                Ok(calls.iter().zip(block.calls).map(outcome).collect())
            }
            Ok(_) => Err(UNAVAILABLE.error(format!(
                "The node of {chain} left some calls out of a rehearsal. Try again shortly."
            ))),
            Err(RpcError::Refused(refusal)) => Err(explain(chain, &refusal)),
            Err(RpcError::Unanswered(error)) => Err(error),
        }
    }
}

/// Only a refusal that is known to be final is reported as such. Any other may be a passing fault.
fn explain(chain: &str, refusal: &Refusal) -> Error {
    let Refusal { code, message, .. } = refusal;
    let lacks_method = NO_SUCH_METHOD_CODES.contains(code)
        || refusal.mentions(&["method", "eth_simulatev1"])
            && refusal.mentions(&NOT_SERVED)
            && !refusal.mentions(&["temporar", "try again"]);
    let error = if lacks_method {
        REHEARSAL_UNAVAILABLE.error(format!(
            "The endpoint of {chain} does not serve `eth_simulateV1`, which a rehearsal needs. \
             Have the owner set one that does."
        ))
    } else if refusal.mentions(&NO_FUNDS) {
        REHEARSAL_UNAVAILABLE.error("The sender has less of the native coin than these calls send.")
    } else if refusal.mentions(&CANNOT_RUN) || refusal.is_revert() {
        REHEARSAL_UNAVAILABLE
            .error("The node cannot run these calls. They may need more gas than it allows.")
    } else {
        UNAVAILABLE.error(format!(
            "The node of {chain} answered a rehearsal with error {code}. Try again shortly."
        ))
    };
    error.with_outside_text(message)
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
