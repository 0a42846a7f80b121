//! The contracts' own answers, through bindings that share nothing with the crate's.

use alloy_primitives::aliases::{I24, U24};
use alloy_primitives::{Address, Bytes, U160, U256};
use bardo_tools_devnet::{Devnet, Pool, PoolKind};
use bardo_tools_uniswap::math::Exact;
use bardo_tools_uniswap::math::tick::{MAX_SQRT_PRICE, MIN_SQRT_PRICE};

bardo_tools::sol! {
    struct Key { address currency0; address currency1; uint24 fee; int24 spacing; address hooks; }
    struct V3Swap { address tokenIn; address tokenOut; uint256 amount; uint24 fee; uint160 limit; }
    struct V4Swap { Key key; bool zeroForOne; uint128 amount; bytes hookData; }

    interface V2 {
        function getAmountsOut(uint256 amountIn, address[] path) returns (uint256[]);
        function getAmountsIn(uint256 amountOut, address[] path) returns (uint256[]);
        function getReserves() returns (uint112 reserve0, uint112 reserve1, uint32 time);
    }
    interface V3 {
        function quoteExactInputSingle(V3Swap swap) returns (uint256 amount, uint160 priceAfter);
        function quoteExactOutputSingle(V3Swap swap) returns (uint256 amount, uint160 priceAfter);
        function slot0() returns (uint160 price, int24 tick);
        function liquidity() returns (uint128);
        function observe(uint32[] secondsAgo) returns (int64[] ticks, uint160[] inverseLiquidity);
        function increaseObservationCardinalityNext(uint16 count);
    }
    interface V4 {
        function quoteExactInputSingle(V4Swap swap) returns (uint256);
        function quoteExactOutputSingle(V4Swap swap) returns (uint256);
        function getSlot0(bytes32 id) returns (uint160 price, int24 tick);
        function getLiquidity(bytes32 id) returns (uint128);
        function setProtocolFeeController(address controller);
        function setProtocolFee(Key key, uint24 fee);
        function modifyLiquidities(bytes actions, uint256 deadline) payable;
    }
    interface Erc20 {
        function approve(address spender, uint256 amount);
    }
    interface Permit2 {
        function approve(address token, address spender, uint160 amount, uint48 expiration);
        function allowance(address owner, address token, address spender)
            returns (uint160 amount, uint48 expiration, uint48 nonce);
    }
    interface Router {
        function execute(bytes commands, bytes[] inputs, uint256 deadline) payable;
    }
}

pub(crate) fn v4_key(pool: &Pool) -> Key {
    Key {
        currency0: pool.token0,
        currency1: pool.token1,
        fee: U24::from(pool.fee),
        spacing: I24::unchecked_from(pool.tick_spacing().unwrap()),
        hooks: pool.hook().unwrap_or_default(),
    }
}

/// The other side of a swap in one pool by its quoter, or `None` unless all of it is filled.
pub(crate) async fn quote(
    devnet: &Devnet,
    pool: &Pool,
    sold: Address,
    exact: Exact,
    amount: u128,
) -> Option<u128> {
    let admin = devnet.admin();
    let bought = if sold == pool.token0 { pool.token1 } else { pool.token0 };
    let quoted = match pool.kind {
        PoolKind::V2 { .. } => {
            let (router, path) = (devnet.contract("v2_router"), vec![sold, bought]);
            let amount = U256::from(amount);
            match exact {
                Exact::Input => admin
                    .call(router, V2::getAmountsOutCall { amountIn: amount, path })
                    .await
                    .ok()?[1],
                Exact::Output => admin
                    .call(router, V2::getAmountsInCall { amountOut: amount, path })
                    .await
                    .ok()?[0],
            }
        }
        PoolKind::V3 { .. } => {
            let (quoted, price) = quote_v3(devnet, pool, sold, exact, amount, U160::ZERO).await?;
            // This quoter reports a partial fill of an exact input as if it were whole.
            let ran_dry =
                price == MIN_SQRT_PRICE + U256::ONE || price == MAX_SQRT_PRICE - U256::ONE;
            (!ran_dry).then_some(quoted)?
        }
        PoolKind::V4 { .. } => {
            let (quoter, key) = (devnet.contract("v4_quoter"), v4_key(pool));
            let swap =
                V4Swap { key, zeroForOne: sold == pool.token0, amount, hookData: Bytes::new() };
            match exact {
                Exact::Input => {
                    admin.call(quoter, V4::quoteExactInputSingleCall { swap }).await.ok()?
                }
                Exact::Output => {
                    admin.call(quoter, V4::quoteExactOutputSingleCall { swap }).await.ok()?
                }
            }
        }
    };
    Some(quoted.to())
}

/// The other side of a v3 swap that stops at the price `limit`, and the price after it.
pub(crate) async fn quote_v3(
    devnet: &Devnet,
    pool: &Pool,
    sold: Address,
    exact: Exact,
    amount: u128,
    limit: U160,
) -> Option<(U256, U256)> {
    let (admin, quoter) = (devnet.admin(), devnet.contract("v3_quoter"));
    let bought = if sold == pool.token0 { pool.token1 } else { pool.token0 };
    let (amount, fee) = (U256::from(amount), U24::from(pool.fee));
    let swap = V3Swap { tokenIn: sold, tokenOut: bought, amount, fee, limit };
    let (quoted, price) = match exact {
        Exact::Input => {
            admin.call(quoter, V3::quoteExactInputSingleCall { swap }).await.ok()?.into()
        }
        Exact::Output => {
            admin.call(quoter, V3::quoteExactOutputSingleCall { swap }).await.ok()?.into()
        }
    };
    Some((quoted, U256::from::<U160>(price)))
}
