//! Sandwiches and arbitrage, planted and then made on the chain.

use alloy_primitives::{Address, U256};
use bardo_tools_devnet::{Pool, sqrt_price_x96};
use bardo_tools_testkit::{Desk, assert_has, assert_near, number, raw};
use serde_json::{Value, json};

use crate::script::{
    DEPTH, Script, in_one_block, items, name, named, new_pools, price, tokens, trial,
};

fn other(pool: &Pool, token: Address) -> Address {
    if token == pool.token0 { pool.token1 } else { pool.token0 }
}

fn address(value: &Value) -> Address {
    value.as_str().unwrap().parse().unwrap()
}

/// Gives what the attacker ends with, and what `victim` gave.
async fn sandwich<T>(
    desk: &Desk,
    pool: &Pool,
    sold: Address,
    size: U256,
    victim: impl Future<Output = T>,
) -> (U256, T) {
    let bought = desk.devnet.admin().swap(pool, sold, size).await.unwrap();
    let outcome = victim.await;
    (desk.devnet.admin().swap(pool, other(pool, sold), bought).await.unwrap(), outcome)
}

#[tokio::test]
async fn a_planted_sandwich_is_found_and_its_look_alikes_are_not() {
    let desk = Desk::open().await;
    let (admin, pools) = (desk.devnet.admin(), new_pools(&desk).await);
    for (pool, side) in pools.iter().zip([0, 1, 0]) {
        let (script, sold) = (Script::begin(&desk).await, [pool.token0, pool.token1][side]);
        let sell = async |token, whole| admin.swap(pool, token, tokens(whole)).await.unwrap();
        let around = |victim| sandwich(&desk, pool, sold, tokens(10_000), victim);
        let mut back = U256::ZERO;
        let victims = async { [sell(sold, 20_000).await, sell(sold, 5).await] };
        let hashes = in_one_block(&desk, async {
            back = sandwich(&desk, pool, sold, tokens(10_000), victims).await.0
        })
        .await;

        // Over three blocks; around a swap the other way; at a loss; and selling back another amount.
        around(sell(sold, 20_000)).await;
        in_one_block(&desk, around(sell(other(pool, sold), 20_000))).await;
        in_one_block(&desk, around(sell(sold, 1))).await;
        in_one_block(&desk, async {
            (
                sell(sold, 10_000).await,
                sell(sold, 20_000).await,
                sell(other(pool, sold), 5_000).await,
            )
        })
        .await;

        let found = desk.read("intel_detect_sandwiches", script.of(pool, json!({}))).await;
        assert_eq!([&found["count"], &found["victims"], &found["swaps"]], [1, 2, 16], "{found:#}");
        let planted = &found["sandwiches"][0];
        assert_eq!(raw(&planted["profit"]), back - tokens(10_000));
        assert_eq!(found[["token_profit", "quote_profit"][side]], planted["profit"]);
        let slices = [
            &planted["front_run"],
            &planted["victims"][0],
            &planted["victims"][1],
            &planted["back_run"],
        ];
        assert_eq!(slices.map(|slice| slice["transaction"].clone()), *hashes);
    }
}

#[tokio::test]
async fn the_priced_sandwich_is_made_to_the_wei_and_no_other_size_beats_it() {
    let desk = Desk::open().await;
    let (admin, [weth, usdc]) =
        (desk.devnet.admin(), ["WETH", "USDC"].map(|symbol| desk.devnet.token(symbol)));
    let mut cases: Vec<_> =
        new_pools(&desk).await.map(|pool| (pool, pool.token1, "20000", tokens(20_000))).into();
    // This one crosses many ticks, there and back.
    let ticked = *desk.devnet.v3_pool("WETH", "USDC", 500);
    cases.extend([
        (ticked, weth, "100", tokens(100)),
        (ticked, usdc, "300000", U256::from(300_000_000_000_u64)),
    ]);
    for (pool, sold, amount, size) in cases {
        let arguments = json!({ "token_in": sold, "token_out": other(&pool, sold), "amount": amount, "pool": name(&pool), "slippage_bps": 100 });
        let found = desk.read("intel_assess_mev_risk", arguments).await;
        assert_eq!(found["risk"], "high", "{found:#}");
        let (front, profit) =
            (raw(&found["sandwich"]["front_run"]), raw(&found["sandwich"]["profit"]));
        let attack = async |front| {
            trial(
                &desk,
                sandwich(&desk, &pool, sold, front, async {
                    admin.swap(&pool, sold, size).await.unwrap()
                }),
            )
            .await
        };

        let (back, left) = attack(front).await;
        assert_eq!(back - front, profit);
        assert_eq!(left, raw(&found["amount_out"]) - raw(&found["sandwich"]["your_loss"]));
        let (floor, nudge) = (raw(&found["min_amount_out"]), front / U256::from(100));
        assert!(left >= floor && attack(front + nudge).await.1 < floor);
        assert!(attack(front - nudge).await.0 < back - nudge);
    }
}

#[tokio::test]
async fn risk_grows_with_size_and_slippage() {
    let desk = Desk::open().await;
    let swap = |amount, slippage| json!({ "token_in": "WETH", "token_out": "USDC", "amount": amount, "slippage_bps": slippage });
    for (arguments, risk) in [(swap("0.001", 50), "none"), (swap("100", 50), "high")] {
        assert_eq!(desk.read("intel_assess_mev_risk", arguments).await["risk"], risk);
    }
    assert_ne!(desk.read("intel_assess_mev_risk", swap("100", 0)).await["risk"], "high");

    // A split route: the attack on one of its pools uses up the slippage of the whole.
    let found = desk.read("intel_assess_mev_risk", swap("100", 50)).await;
    let allowed = number(&found["amount_out"]) - number(&found["min_amount_out"]);
    assert!((0.0..=allowed + 1e-6).contains(&number(&found["sandwich"]["your_loss"])), "{found:#}");

    desk.devnet
        .admin()
        .command("anvil_setNextBlockBaseFeePerGas", ["0xe8d4a5100000"])
        .await
        .unwrap();
    desk.devnet.admin().mine(1).await.unwrap();
    let mut arguments = swap("100", 50);
    arguments["pool"] = name(desk.devnet.v3_pool("WETH", "USDC", 500)).into();
    assert_eq!(desk.read("intel_assess_mev_risk", arguments.clone()).await["risk"], "low");

    arguments["pool"] =
        name(desk.devnet.info().pools.iter().find(|pool| pool.hook().is_some()).unwrap()).into();
    assert_has!(desk.refusal("intel_assess_mev_risk", arguments).await, "DATA_POOL_HAS_HOOK");
}

/// Makes a round with `amount`, and gives what it ends with.
async fn make(desk: &Desk, pools: &[Pool], round: &Value, mut amount: U256) -> U256 {
    for swap in items(&round["swaps"]) {
        let (pool, sold) = (named(pools, &swap["pool"]), address(&swap["token_in"]));
        amount = desk.devnet.admin().swap(pool, sold, amount).await.unwrap();
    }
    amount
}

#[tokio::test]
async fn a_planted_arbitrage_is_found_and_made() {
    let desk = Desk::open().await;
    let (admin, pools) = (desk.devnet.admin(), &desk.devnet.info().pools);
    let find = async || {
        desk.read("intel_find_arbitrage", json!({ "token": "WBTC" })).await["opportunities"].take()
    };
    assert_eq!(find().await, json!([]));

    // Only a round of three reaches a pool that lacks the token.
    for (pool, length) in [
        (desk.devnet.v3_pool("WETH", "USDC", 500), 3),
        (desk.devnet.v3_pool("WBTC", "WETH", 500), 2),
    ] {
        let planted = async {
            admin
                .swap_to_price(pool, sqrt_price_x96(price(&desk, pool).await * 1.03))
                .await
                .unwrap();
            let rounds = find().await;
            assert!(
                items(&rounds[0]["swaps"]).len() >= length
                    && number(&rounds[0]["net_profit_usd"]) > 10.0,
                "{rounds:#}"
            );
            for round in items(&rounds) {
                let (amount, profit) = (raw(&round["amount_in"]), raw(&round["profit"]));
                for size in [amount - amount / U256::from(20), amount + amount / U256::from(20)] {
                    assert!(trial(&desk, make(&desk, pools, round, size)).await <= size + profit);
                }
                assert_eq!(make(&desk, pools, round, amount).await, amount + profit);
            }
        };
        trial(&desk, planted).await;
    }
}

#[tokio::test]
async fn two_constant_products_give_the_closed_form_even_beyond_the_first_ticks() {
    let desk = Desk::open().await;
    let (admin, pools @ [_, v3, v4]) = (desk.devnet.admin(), new_pools(&desk).await);
    // Ticks that change almost nothing, and that a first load does not get past.
    let dust: Vec<_> = (1..100)
        .map(|n| bardo_tools_devnet::Position { ticks: n * 120..n * 120 + 60, liquidity: 1 })
        .collect();
    admin.add_positions(&v3, &dust).await.unwrap();
    admin.add_liquidity(&v4, bardo_tools_devnet::full_range(60), DEPTH).await.unwrap();
    admin.swap_to_price(&v4, sqrt_price_x96(4.0)).await.unwrap();
    admin.swap_to_price(&pools[0], sqrt_price_x96(2.0)).await.unwrap();

    let found =
        desk.read("intel_find_arbitrage", json!({ "token": v3.token1, "via": v3.token0 })).await;
    let [round] = items(&found["opportunities"]) else { panic!("{found:#}") };
    // Out through reserves of (1, 1) million and back through (1, 4) million gives a x / (1 + b x).
    let (a, b) = (4.0 * 0.997_f64.powi(2), 0.997 * 1.997 / 1e6);
    assert_near(&round["amount_in"], (a.sqrt() - 1.0) / b, 1e-5);
    assert_near(&round["profit"], (a.sqrt() - 1.0).powi(2) / b, 1e-9);
    let amount = raw(&round["amount_in"]);
    assert_eq!(make(&desk, &pools, round, amount).await, amount + raw(&round["profit"]));
}
