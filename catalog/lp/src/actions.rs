//! The calldata of the position managers: v3's multicalls, and v4's lists of actions.

use alloy_sol_types::{SolCall, SolType, SolValue};
use bardo_tools_runtime::prelude::*;

use crate::abi::{Manager, V4Manager};

/// As a recipient: the position manager itself.
pub(crate) const MANAGER: Address = Address::with_last_byte(2);
/// As an amount: all that the position manager holds.
pub(crate) const WHOLE_BALANCE: U256 = U256::ONE.wrapping_shl(255);

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "lp"), expect(dead_code, reason = "only deposits use the rest"))]
pub(crate) enum Action {
    Decrease = 0x01,
    Burn = 0x03,
    IncreaseFromDeltas = 0x04,
    MintFromDeltas = 0x05,
    Settle = 0x0b,
    Take = 0x0e,
    TakePair = 0x11,
    Sweep = 0x14,
    Wrap = 0x15,
    Unwrap = 0x16,
}

/// What v4's position manager does in one call.
#[derive(Default)]
pub(crate) struct Actions {
    codes: Vec<u8>,
    inputs: Vec<Bytes>,
}

impl Actions {
    pub(crate) fn push<T: SolValue>(&mut self, action: Action, parameters: T)
    where
        for<'a> <T::SolType as SolType>::Token<'a>: alloy_sol_types::abi::TokenSeq<'a>,
    {
        self.codes.push(action as u8);
        self.inputs.push(parameters.abi_encode_params().into());
    }

    pub(crate) fn calldata(self, deadline: u64) -> Bytes {
        let actions = (Bytes::from(self.codes), self.inputs).abi_encode_params().into();
        encode(&V4Manager::modifyLiquiditiesCall { actions, deadline: U256::from(deadline) })
    }
}

pub(crate) fn encode(call: &impl SolCall) -> Bytes {
    call.abi_encode().into()
}

pub(crate) fn multicall(calls: Vec<Bytes>) -> Bytes {
    encode(&Manager::multicallCall { calls })
}
