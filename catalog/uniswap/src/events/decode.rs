//! From each version's logs to the common form.

use alloy_primitives::aliases::{I24, U160};
use alloy_primitives::{Address, I256, U256, U512};
use bardo_tools_runtime::history::Record;

use super::abi::{V2, V3, V4};
use super::{Action, Level, LiquidityChange, PoolEvent, Swap};
use crate::math::tick::tick_at;
use crate::pool::PoolId;

/// The events among the logs of whole blocks, oldest first. Any contract can emit such logs, so
/// they must come from [`filters`](super::filters) for pools that are known to be Uniswap's.
pub fn decode(records: &[Record]) -> Vec<PoolEvent> {
    let event = |(at, record): (usize, &Record)| {
        let (pool, sender, action) =
            v3(record).or_else(|| v4(record)).or_else(|| v2(record, records[..at].last()?))?;
        let &Record { block, time, time_is_estimate, transaction, log_index, .. } = record;
        Some(PoolEvent {
            pool,
            block,
            time,
            time_is_estimate,
            transaction,
            log_index,
            sender,
            action,
        })
    };
    records.iter().enumerate().filter_map(event).collect()
}

type Decoded = Option<(PoolId, Address, Action)>;

/// A pair logs its new reserves right before each swap, mint and burn.
fn v2(record: &Record, previous: &Record) -> Decoded {
    let sync = previous.decode::<V2::Sync>()?;
    let reserves = [sync.reserve0, sync.reserve1].map(U256::from);
    let change = |amounts: [I256; 2]| {
        let after = level_of(reserves);
        let before = [0, 1].map(|side| reserves[side].wrapping_sub(amounts[side].into_raw()));
        let delta = after.liquidity.wrapping_sub(level_of(before).liquidity).cast_signed();
        let (amounts, after) = (Some(amounts), Some(after));
        Action::Liquidity(LiquidityChange { delta, range: None, amounts, after })
    };
    let (sender, action) = if let Some(swap) = record.decode::<V2::Swap>() {
        let net = [swap.amount0In - swap.amount0Out, swap.amount1In - swap.amount1Out];
        let (amounts, after) = (came_in(net), level_of(reserves));
        (swap.sender, Action::Swap(Swap { amounts, recipient: Some(swap.to), fee: None, after }))
    } else if let Some(mint) = record.decode::<V2::Mint>() {
        (mint.sender, change(came_in([mint.amount0, mint.amount1])))
    } else {
        let burn = record.decode::<V2::Burn>()?;
        (burn.sender, change(went_out([burn.amount0, burn.amount1])))
    };
    Some((PoolId::V2(record.log.address), sender, action))
}

fn v3(record: &Record) -> Decoded {
    let (sender, action) = if let Some(swap) = record.decode::<V3::Swap>() {
        let (amounts, recipient) = ([swap.amount0, swap.amount1], Some(swap.recipient));
        let after = level(swap.sqrtPriceX96, swap.liquidity, swap.tick);
        (swap.sender, Action::Swap(Swap { amounts, recipient, fee: None, after }))
    } else if let Some(mint) = record.decode::<V3::Mint>() {
        let amounts = Some(came_in([mint.amount0, mint.amount1]));
        (
            mint.owner,
            on_range(mint.amount.try_into().ok()?, mint.tickLower, mint.tickUpper, amounts),
        )
    } else {
        let burn = record.decode::<V3::Burn>()?;
        let (delta, amounts) =
            (-i128::try_from(burn.amount).ok()?, Some(went_out([burn.amount0, burn.amount1])));
        (burn.owner, on_range(delta, burn.tickLower, burn.tickUpper, amounts))
    };
    Some((PoolId::V3(record.log.address), sender, action))
}

fn v4(record: &Record) -> Decoded {
    if let Some(swap) = record.decode::<V4::Swap>() {
        // v4 logs the trader's side, whatever its own comments say.
        let amounts = [swap.amount0, swap.amount1].map(|amount| -I256::unchecked_from(amount));
        let (fee, after) =
            (Some(swap.fee.to()), level(swap.sqrtPriceX96, swap.liquidity, swap.tick));
        let action = Action::Swap(Swap { amounts, recipient: None, fee, after });
        return Some((PoolId::V4(swap.id), swap.sender, action));
    }
    let change = record.decode::<V4::ModifyLiquidity>()?;
    let delta = change.liquidityDelta.try_into().ok()?;
    let action = on_range(delta, change.tickLower, change.tickUpper, None);
    Some((PoolId::V4(change.id), change.sender, action))
}

fn came_in(amounts: [U256; 2]) -> [I256; 2] {
    amounts.map(I256::from_raw)
}

fn went_out(amounts: [U256; 2]) -> [I256; 2] {
    came_in(amounts).map(I256::wrapping_neg)
}

fn on_range(delta: i128, lower: I24, upper: I24, amounts: Option<[I256; 2]>) -> Action {
    let range = Some((lower.as_i32(), upper.as_i32()));
    Action::Liquidity(LiquidityChange { delta, range, amounts, after: None })
}

fn level(sqrt_price: U160, liquidity: u128, tick: I24) -> Level {
    Level { sqrt_price: U256::from(sqrt_price), liquidity, tick: tick.as_i32() }
}

impl Level {
    /// The level of a v2 pair with these reserves.
    pub fn of_reserves(reserves: [u128; 2]) -> Self {
        level_of(reserves.map(U256::from))
    }
}

fn level_of([zero, one]: [U256; 2]) -> Level {
    let price = (U512::from(one) << 192_usize).checked_div(U512::from(zero)).unwrap_or_default();
    let sqrt_price = price.root(2).to();
    let liquidity = zero.saturating_mul(one).root(2).saturating_to();
    Level { sqrt_price, liquidity, tick: tick_at(sqrt_price) }
}
