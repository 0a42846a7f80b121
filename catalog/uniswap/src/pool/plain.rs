//! Reads a pool through its own view functions: the price, then bitmap words, then ticks.

use alloy_primitives::U256;
use alloy_primitives::aliases::I24;
use bardo_tools::Result;
use bardo_tools_runtime::View;
use futures_util::future::{try_join, try_join_all};

use super::reach::{Reach, Request};
use super::state::{Reading, unpack_protocol_fee};
use super::{PoolId, PoolKey, Slot, State, contract};
use crate::abi::{V2Pair, V3Pool, V4StateView};
use crate::math::tick::MAX_TICK;
use crate::math::{Direction, Stop};

/// What the lens would return, in three round trips. A v2 pair takes one.
pub(super) async fn read(view: &View, Request { key, reach }: Request) -> Result<Option<Reading>> {
    let Some(state) = state(view, &key).await? else { return Ok(None) };
    let State::Concentrated(slot) = state else {
        return Ok(Some(Reading { state, stops: Default::default() }));
    };
    let [down, up] =
        Direction::BOTH.map(|way| walk(view, &key, slot.tick, way, reach[way as usize]));
    Ok(Some(Reading { state, stops: try_join(down, up).await?.into() }))
}

/// `None` for a v3 or v4 pool that has not been given a price.
pub(super) async fn state(view: &View, key: &PoolKey) -> Result<Option<State>> {
    let slot = match key.id {
        PoolId::V2(pair) => {
            let reserves = view.read(pair, V2Pair::getReservesCall {}).await?;
            return Ok(Some(State::Reserves([reserves.reserve0, reserves.reserve1])));
        }
        PoolId::V3(pool) => {
            let slot = view.read(pool, V3Pool::slot0Call {});
            let (slot, liquidity) =
                try_join(slot, view.read(pool, V3Pool::liquidityCall {})).await?;
            let (sqrt_price, tick) = (slot.sqrtPrice, slot.tick);
            Slot { sqrt_price, tick, liquidity, lp_fee: key.fee, protocol_fee: [0; 2] }
        }
        PoolId::V4(id) => {
            let source = view.spec().contract(contract::V4_STATE_VIEW)?;
            let slot = view.read(source, V4StateView::getSlot0Call { id });
            let liquidity = view.read(source, V4StateView::getLiquidityCall { id });
            let (slot, liquidity) = try_join(slot, liquidity).await?;
            let (sqrt_price, tick, lp_fee) = (slot.sqrtPrice, slot.tick, slot.lpFee);
            let protocol_fee = unpack_protocol_fee(slot.protocolFee);
            Slot { sqrt_price, tick, liquidity, lp_fee, protocol_fee }
        }
    };
    Ok((!slot.sqrt_price.is_zero()).then_some(State::Concentrated(slot)))
}

/// A slot is a usable tick divided by the spacing, and one bit of a 256-bit word.
async fn walk(
    view: &View,
    key: &PoolKey,
    from: i32,
    direction: Direction,
    reach: Reach,
) -> Result<Vec<Stop>> {
    let spacing = key.tick_spacing;
    let (step, edge) = direction.orient((-1, 0), (1, 255)).0;
    let first = from.div_euclid(spacing) + i32::from(step > 0);

    // Every word ends in a stop, so the reach is met within the words that their edges alone fill.
    let mut indices = Vec::new();
    let (mut index, mut covered, mut at_end) = (first >> 8, 0, false);
    while !at_end && !reach.is_met(indices.len(), covered) {
        indices.push(index);
        let tick = (index * 256 + edge) * spacing;
        (index, covered, at_end) = (index + step, (tick - from) * step, tick * step >= MAX_TICK);
    }
    let words = try_join_all(indices.iter().map(|&index| word(view, key, index))).await?;

    let mut found = Vec::new();
    let mut slot = first;
    while let Some(word) = words.get(slot.div_euclid(256).abs_diff(first >> 8) as usize) {
        let (tick, bit) = (slot * spacing, slot & 255);
        let is_initialised = word.bit(bit.unsigned_abs() as usize);
        if is_initialised || bit == edge {
            found.push((tick, is_initialised));
            if tick * step >= MAX_TICK || reach.is_met(found.len(), (tick - from) * step) {
                break;
            }
        }
        slot += step;
    }
    try_join_all(found.into_iter().map(|(tick, is_initialised)| async move {
        let liquidity_net = if is_initialised { liquidity_net(view, key, tick).await? } else { 0 };
        Ok(Stop { tick, liquidity_net })
    }))
    .await
}

async fn word(view: &View, key: &PoolKey, index: i32) -> Result<U256> {
    let word = i16::try_from(index).expect("the price range spans fewer than 2^15 words");
    match key.id {
        PoolId::V2(pool) | PoolId::V3(pool) => {
            view.read(pool, V3Pool::tickBitmapCall { word }).await
        }
        PoolId::V4(id) => {
            let source = view.spec().contract(contract::V4_STATE_VIEW)?;
            view.read(source, V4StateView::getTickBitmapCall { id, word }).await
        }
    }
}

async fn liquidity_net(view: &View, key: &PoolKey, tick: i32) -> Result<i128> {
    let tick = I24::unchecked_from(tick);
    Ok(match key.id {
        PoolId::V2(pool) | PoolId::V3(pool) => {
            view.read(pool, V3Pool::ticksCall { tick }).await?.net
        }
        PoolId::V4(id) => {
            let source = view.spec().contract(contract::V4_STATE_VIEW)?;
            view.read(source, V4StateView::getTickLiquidityCall { id, tick }).await?.net
        }
    })
}
