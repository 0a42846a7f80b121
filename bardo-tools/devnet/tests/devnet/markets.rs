//! The pools that the chain starts with.

use alloy_primitives::aliases::{U24, U48};
use alloy_primitives::{Address, Bytes, U160, U256, keccak256};
use alloy_sol_types::SolValue;
use bardo_tools_devnet::{Devnet, Pool, PoolKind};
use serde_json::{Value, json};

use crate::abi::{Erc20, Permit2, Router, V3, V4};
use crate::support::{LISTED, other, quote, raw, start, v4_quote};

/// The USD value of one raw unit of a listed token or the native coin.
fn unit_usd(devnet: &Devnet, token: Address) -> Option<f64> {
    let token = if token.is_zero() { devnet.token("WETH") } else { token };
    let (_, decimals, usd) = LISTED.into_iter().find(|(name, ..)| devnet.token(name) == token)?;
    Some(usd as f64 / 10f64.powi(decimals.into()))
}

/// Every hookless route of one or two hops.
fn routes(devnet: &Devnet, from: Address, to: Address) -> Vec<Vec<&Pool>> {
    let hookless = || devnet.info().pools.iter().filter(|pool| pool.hook().is_none());
    let mut routes = Vec::new();
    for first in hookless().filter(|pool| pool.holds(from)) {
        let middle = other(first, from);
        if middle == to {
            routes.push(vec![first]);
        } else {
            let onward = hookless().filter(|pool| pool.holds(middle) && pool.holds(to));
            routes.extend(onward.map(|second| vec![first, second]));
        }
    }
    routes
}

/// What each route buys with `amount`, the best first.
async fn ranked(
    devnet: &Devnet,
    (from, to): (Address, Address),
    amount: U256,
) -> Vec<(U256, Vec<&Pool>)> {
    let mut ranked = Vec::new();
    for route in routes(devnet, from, to) {
        let (mut token, mut held) = (from, amount);
        for pool in &route {
            (token, held) = (other(pool, token), quote(devnet, pool, token, held).await);
        }
        ranked.push((held, route));
    }
    ranked.sort_by_key(|(bought, _)| !*bought);
    ranked
}

#[tokio::test]
async fn every_pool_of_listed_tokens_is_priced_as_the_feeds_are() {
    let devnet = start().await;
    let mut checked = 0;

    for pool in &devnet.info().pools {
        let usd = |token| unit_usd(&devnet, token);
        let Some((usd0, usd1)) = usd(pool.token0).zip(usd(pool.token1)) else { continue };
        let root = f64::from(devnet.admin().sqrt_price(pool).await.unwrap()) / 2f64.powi(96);
        assert!((root * root * usd1 / usd0 - 1.0).abs() < 1e-4, "{pool:?}");

        let bought = quote(&devnet, pool, pool.token0, U256::from(1_000.0 / usd0)).await;
        assert!((980.0..1_000.0).contains(&(f64::from(bought) * usd1)), "{pool:?}: {bought}");
        checked += 1;
    }
    assert_eq!(checked, 30);
}

#[tokio::test]
async fn over_twenty_pools_lie_between_weth_and_usdc() {
    let devnet = start().await;

    let routes = routes(&devnet, devnet.token("WETH"), devnet.token("USDC"));

    let used = |pool: &&Pool| routes.iter().any(|route| route.contains(pool));
    assert_eq!(devnet.info().pools.iter().filter(used).count(), 23);
}

#[tokio::test]
async fn a_large_trade_gains_from_splitting_and_from_a_second_hop() {
    let devnet = start().await;

    for (from, to, amount) in [("WETH", "USDC", raw(400, 18)), ("WBTC", "DAI", raw(10, 8))] {
        let pair = (devnet.token(from), devnet.token(to));
        let whole = ranked(&devnet, pair, amount).await[0].0;
        let halves = ranked(&devnet, pair, amount / U256::from(2)).await;
        let (first, route) = &halves[0];
        let apart = |other: &[&Pool]| other.iter().all(|pool| !route.contains(pool));
        let (second, _) = halves.iter().find(|(_, other)| apart(other)).unwrap();
        assert!(first + second > whole + whole / U256::from(1_000), "{from}: splitting gains 0.1%");

        // Split five ways, the trade has a two-hop route among its best three.
        let fifths = ranked(&devnet, pair, amount / U256::from(5)).await;
        assert!(fifths[..3].iter().any(|(_, route)| route.len() == 2), "{from}");
    }
}

#[tokio::test]
async fn the_main_pool_is_deep_and_has_hundreds_of_ticks() {
    let devnet = start().await;
    let (admin, pool) = (devnet.admin(), devnet.v3_pool("WETH", "USDC", 500).address().unwrap());

    let slot0 = admin.call(pool, V3::slot0Call {}).await.unwrap();
    let centre = i16::try_from(slot0.tick.as_i32() / 10 / 256).unwrap();
    let mut ticks = 0;
    for word in centre - 2..=centre + 2 {
        let call = V3::getPopulatedTicksInWordCall { pool, word };
        ticks += admin.call(devnet.contract("v3_tick_lens"), call).await.unwrap().len();
    }

    assert_eq!(ticks, 400);
    assert_eq!(slot0.observations, 1_000);
    let usdc = admin.balance(devnet.token("USDC"), pool).await.unwrap();
    assert!((raw(2_900_000, 6)..raw(3_100_000, 6)).contains(&usdc), "{usdc}");
}

#[tokio::test]
async fn every_v3_twap_works_at_once_and_resists_a_trade() {
    let devnet = start().await;
    let admin = devnet.admin();

    for pool in &devnet.info().pools {
        let PoolKind::V3 { address, .. } = pool.kind else { continue };
        let twap = async || {
            let call = V3::observeCall { secondsAgo: vec![1_800, 0] };
            let sums = admin.call(address, call).await.unwrap();
            (sums[1] - sums[0]).as_i64() / 1_800
        };
        let spot = admin.call(address, V3::slot0Call {}).await.unwrap().tick.as_i64();
        assert_eq!(twap().await, spot, "{pool:?}");

        let price = admin.sqrt_price(pool).await.unwrap();
        admin.swap_to_price(pool, price + price / U160::from(100)).await.unwrap();
        assert!((twap().await - spot).abs() < 20, "{pool:?}");
    }
}

#[tokio::test]
async fn the_hook_skims_one_percent_either_way() {
    let devnet = start().await;
    let (weth, usdc) = (devnet.token("WETH"), devnet.token("USDC"));
    let is_twin = |pool: &&Pool| pool.fee == 3000 && pool.address().is_none();
    let twins: Vec<_> = devnet.pools_of(weth, usdc).filter(is_twin).collect();
    let [plain, hooked] = twins[..] else { panic!("{twins:?}") };
    assert_eq!(hooked.hook(), Some(devnet.contract("v4_skim_hook")));

    let bought = async |pool| f64::from(quote(&devnet, pool, weth, raw(1, 18)).await);
    let paid = async |pool| {
        let call = V4::quoteExactOutputSingleCall { quote: v4_quote(pool, weth, raw(3_000, 6)) };
        f64::from(devnet.admin().call(devnet.contract("v4_quoter"), call).await.unwrap())
    };

    assert!((bought(hooked).await / bought(plain).await - 0.99).abs() < 1e-6);
    assert!((paid(hooked).await / paid(plain).await - 1.01).abs() < 1e-6);
}

#[tokio::test]
async fn the_universal_router_fills_at_the_quote_on_every_version() {
    const V3_SWAP_EXACT_IN: u8 = 0x00;
    const V2_SWAP_EXACT_IN: u8 = 0x08;
    const V4_SWAP: u8 = 0x10;
    /// `SWAP_EXACT_IN_SINGLE`, `SETTLE_ALL`, `TAKE_ALL`.
    const V4_ACTIONS: [u8; 3] = [0x06, 0x0c, 0x0f];

    let devnet = start().await;
    let (admin, user) = (devnet.admin(), devnet.account(0).address);
    let (weth, usdc, amount) = (devnet.token("WETH"), devnet.token("USDC"), raw(1, 18));
    let (permit2, router) = (devnet.contract("permit2"), devnet.contract("universal_router"));
    let approve = Erc20::approveCall { spender: permit2, amount: U256::MAX };
    admin.send(user, weth, approve, U256::ZERO).await.unwrap();
    let (spender, expiration) = (router, U48::MAX);
    let approve = Permit2::approveCall { token: weth, spender, amount: U160::MAX, expiration };
    admin.send(user, permit2, approve, U256::ZERO).await.unwrap();

    for pool in devnet.pools_of(weth, usdc) {
        let quoted = quote(&devnet, pool, weth, amount).await;
        let (command, input) = match pool.kind {
            PoolKind::V2 { .. } => {
                let path = vec![weth, usdc];
                (V2_SWAP_EXACT_IN, (user, amount, quoted, path, true).abi_encode_params())
            }
            PoolKind::V3 { .. } => {
                let path = Bytes::from((weth, U24::from(pool.fee), usdc).abi_encode_packed());
                (V3_SWAP_EXACT_IN, (user, amount, quoted, path, true).abi_encode_params())
            }
            PoolKind::V4 { .. } => {
                let V4::Quote { key, zeroForOne, hookData, .. } = v4_quote(pool, weth, amount);
                let swap = (key, zeroForOne, amount, quoted, hookData).abi_encode();
                let steps = [swap, (weth, amount).abi_encode(), (usdc, quoted).abi_encode()];
                let steps = Vec::from(steps.map(Bytes::from));
                (V4_SWAP, (Bytes::from(V4_ACTIONS), steps).abi_encode_params())
            }
        };
        let before = admin.balance(usdc, user).await.unwrap();

        let call = Router::executeCall { commands: [command].into(), inputs: vec![input.into()] };
        admin.send(user, router, call, U256::ZERO).await.unwrap();

        assert_eq!(admin.balance(usdc, user).await.unwrap() - before, quoted, "{pool:?}");
    }
}

#[tokio::test]
async fn a_day_of_swaps_is_in_the_logs() {
    let devnet = start().await;
    let swap = keccak256("Swap(address,address,int256,int256,uint160,uint128,int24)");
    let pool = devnet.v3_pool("WETH", "USDC", 500).address();

    let filter = json!({ "fromBlock": "0x0", "address": pool, "topics": [swap] });
    let logs: Vec<Value> = devnet.admin().request("eth_getLogs", [filter]).await.unwrap();

    assert_eq!(logs.len(), 26);
    let time = |log: &Value| log["blockTimestamp"].as_str().unwrap().parse::<U256>().unwrap();
    assert!(time(&logs[25]) - time(&logs[0]) >= U256::from(24 * 60 * 60));
}
