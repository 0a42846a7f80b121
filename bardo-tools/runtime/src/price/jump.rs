//! A receipt token's rate is its issuer's own word, and a donation can move it within a block.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use bardo_tools::plan::Probe;
use bardo_tools::{Bps, Result};
use futures_util::future::{try_join, try_join_all};

use crate::View;
use crate::rehearsal::Gauge;
use crate::rpc::UNAVAILABLE;

/// The rate is compared with that of so many blocks ago. Every node keeps 128.
const LOOK_BACK: [u64; 3] = [1, 8, 64];
/// More than yield or a harvest adds within those blocks.
const JUMP: Bps = Bps::saturating(200);

/// Whether the rate that `call` reads is far from what it was a moment ago. A block before the
/// contract, or one whose state the node has dropped, says nothing.
pub async fn has_jumped(
    view: &View,
    contract: Address,
    call: impl SolCall<Return = U256>,
) -> Result<bool> {
    let gauge = &[Gauge::Probe(Probe::new("the rate", contract, &call, 0))];
    let earlier = LOOK_BACK.map(|blocks| async move {
        let block = view.block().number.saturating_sub(blocks);
        match view.measure_at(block, Address::ZERO, gauge).await {
            Err(error) if !error.is(UNAVAILABLE) => Ok(None),
            measured => measured.map(|values| values[0]),
        }
    });
    let (now, earlier) = try_join(view.try_read(contract, call), try_join_all(earlier)).await?;
    let is_near =
        |then| now.is_some_and(|now| (JUMP.below(then)..=JUMP.above(then)).contains(&now));
    Ok(!earlier.into_iter().flatten().all(is_near))
}
