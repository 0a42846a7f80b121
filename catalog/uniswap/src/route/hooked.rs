//! Paths through v4 pools with hooks, which only the chain can quote.
//!
//! Each answer costs a round trip, so such a path takes the whole trade or none of it, and it is
//! asked about only if it could win: when its hook runs before the swap, or when the pool's own
//! arithmetic beats every other route.

use alloy_primitives::Bytes;
use alloy_primitives::aliases::{I24, U24};
use alloy_sol_types::{SolCall, SolValue};
use bardo_tools::Result;
use bardo_tools_runtime::View;
use futures_util::future::try_join_all;

use super::candidates::{Candidate, Candidates, Filled};
use super::{Route, gas, search};
use crate::abi::V4Quoter::{Key, Single, quoteExactInputSingleCall, quoteExactOutputSingleCall};
use crate::math::{Direction, Exact, Fill, MAX_AMOUNT};
use crate::pool::{Lane, contract};

/// The most paths with hooks that one quote tries.
const MAX_TRIED: usize = 32;
/// The gas set aside for one answer, so that a large swap does not starve the reads beside it.
const QUOTER_GAS: usize = 8_000_000;

/// The better of `local` and the best path with a hook.
pub(super) async fn improve(
    view: &View,
    candidates: &Candidates<'_>,
    local: Option<Vec<Filled>>,
) -> Result<Option<Route>> {
    let (exact, amount) = (candidates.trade.exact, candidates.trade.amount);
    let to_beat = local.as_ref().map(|paths| candidates.worth_of(paths));
    let mut asked = Vec::new();
    for candidate in &candidates.hooked {
        let is_opaque = candidate.lanes().any(|lane| lane.pool.key().is_opaque());
        let could_win = to_beat.is_none() || candidates.worth(candidate, amount as f64) > to_beat;
        if (is_opaque || could_win) && asked.len() < MAX_TRIED {
            asked.push(fill(view, candidate, exact, amount));
        }
    }
    let hooked = try_join_all(asked).await?.into_iter().flatten().map(|filled| vec![filled]);
    Ok(candidates.best(hooked.chain(local)).map(|paths| candidates.route(paths)))
}

async fn fill(
    view: &View,
    candidate: &Candidate<'_>,
    exact: Exact,
    mut amount: u128,
) -> Result<Option<Filled>> {
    let mut fills = Vec::new();
    for lane in candidate.lanes_from(exact) {
        let hop = if lane.pool.key().is_hooked() {
            ask_quoter(view, lane, exact, amount).await?
        } else {
            search::fill_locally(lane, exact, amount).ok()
        };
        let Some((fill, gas)) = hop else { return Ok(None) };
        amount = exact.orient(fill.amount_in, fill.amount_out).1;
        fills.push((fill, gas));
    }
    Ok(Some(candidate.filled(exact, &fills)))
}

/// The quoter reverts on a partial fill, and when the hook refuses.
async fn ask_quoter(
    view: &View,
    lane: Lane<'_>,
    exact: Exact,
    amount: u128,
) -> Result<Option<(Fill, u64)>> {
    let Some(quoter) = view.spec().find_contract(contract::V4_QUOTER) else { return Ok(None) };
    let pool = lane.pool.key();
    let key = Key {
        currency0: pool.currency0,
        currency1: pool.currency1,
        fee: U24::from(pool.fee),
        tickSpacing: I24::unchecked_from(pool.tick_spacing),
        hooks: pool.hooks,
    };
    let zero_for_one = lane.direction == Direction::ZeroForOne;
    let swap = Single { key, zeroForOne: zero_for_one, amount, hookData: Bytes::new() };
    let calldata = match exact {
        Exact::Input => quoteExactInputSingleCall { swap }.abi_encode(),
        Exact::Output => quoteExactOutputSingleCall { swap }.abi_encode(),
    };
    let reply = view.read_costly(quoter, calldata.into(), QUOTER_GAS).await?;
    let answer = <(u128, u64)>::abi_decode_validate(&reply.data).ok();
    let usable = answer.filter(|(quoted, _)| reply.success && (1..=MAX_AMOUNT).contains(quoted));
    Ok(usable.map(|(quoted, measured)| {
        let (amount_in, amount_out) = exact.orient(amount, quoted);
        (Fill { amount_in, amount_out, ticks_crossed: 0 }, gas::hooked_hop(measured))
    }))
}
