//! The derivatives tools, on real positions and swaps. Their formulas are tested in their crate.

use bardo_tools::prelude::*;
use bardo_tools::{Value, json};
use bardo_tools_devnet::{full_range, sqrt_price_x96};
use bardo_tools_testkit::{assert_has, assert_near, number};

use crate::support::World;

sol! {
    function setFeeProtocol(uint8 parts0, uint8 parts1) external;
}

/// Multiplies the price of token0 in the main pool, by a real swap.
async fn shift(world: &World, factor: f64) {
    let (admin, pool) = (world.devnet.admin(), world.devnet.v3_pool("WETH", "USDC", 500));
    let root = f64::from(admin.sqrt_price(pool).await.unwrap()) / 2_f64.powi(96);
    admin.swap_to_price(pool, sqrt_price_x96(root * root * factor)).await.unwrap();
}

#[tokio::test]
async fn greeks_and_hedges_foretell_what_the_pool_does() {
    let world = World::start().await;
    let add = "uniswap_lp_add_liquidity";
    world.write(add, world.tool(add).unwrap().example()).await;
    let pool = world.devnet.v3_pool("WETH", "USDC", 500);
    // Each token in turn is the one whose price rises by 1%.
    for (token, factor) in [(pool.token0, 1.01), (pool.token1, 1.0 / 1.01)] {
        let id =
            json!({ "position_id": 1, "version": "v3", "token": token, "volatility_percent": 60 });
        let before = world.look("deriv_get_position_greeks", id.clone()).await;
        let hedge = world.look("deriv_size_hedge", id.clone()).await;
        shift(&world, factor).await;
        let after = world.look("deriv_get_position_greeks", id).await;

        let [price, delta, gamma] = ["price", "delta", "gamma"].map(|field| number(&before[field]));
        let worth =
            |at: &Value| number(&at["amount0"]) * number(&at["price"]) + number(&at["amount1"]);
        assert_near(&before["value"], worth(&before), 1e-5);
        assert_near(&before["delta_change_per_percent"], number(&after["delta"]) - delta, 0.01);
        assert_near(
            &before["outlook"]["theta_per_day"],
            0.18 * price * price * gamma / 365.0,
            1e-4,
        );

        let (step, fees) =
            (number(&after["price"]) - price, number(&hedge["uncollected_fees"]["amount0"]));
        assert_near(&hedge["short"], delta + fees, 1e-12);
        assert_near(
            &hedge["outcomes"][4]["hedged"],
            worth(&after) - worth(&before) - delta * step,
            1e-3,
        );
        let put = json!({ "kind": "put", "strike": before["price"], "price": before["price"], "days": 30, "volatility_percent": 60 });
        let put = world.look("deriv_price_option", put).await;
        assert_near(&hedge["puts"]["count"], -gamma / number(&put["gamma"]), 1e-4);
        assert!(number(&hedge["resize_below"]) < price && price < number(&hedge["resize_above"]));
    }

    shift(&world, 1.2).await;
    let half = json!({ "position_id": 1, "version": "v3", "token": pool.token1, "hedge_bps": 5_000, "current_short": "1000", "volatility_percent": 60 });
    let hedge = world.look("deriv_size_hedge", half).await;
    assert_near(&hedge["sell_now"], number(&hedge["exposure"]) / 2.0 - 1_000.0, 1e-8);
    assert_eq!([&hedge["in_range"], &hedge["puts"]], [&json!(false), &Value::Null]);
}

#[tokio::test]
async fn fees_imply_the_volatility_at_which_they_break_even() {
    let world = World::start().await;
    let admin = world.devnet.admin();
    let (a, b) =
        (admin.deploy_token("A", 18).await.unwrap(), admin.deploy_token("B", 18).await.unwrap());
    let pool = admin.create_v3_pool(a, b, 3_000, sqrt_price_x96(1.0)).await.unwrap();
    admin.add_liquidity(&pool, full_range(60), 10_u128.pow(24)).await.unwrap();
    let window =
        json!({ "token": a, "quote_token": b, "from_block": admin.block_number().await.unwrap() });
    let error = world.another(|_| {}).call("deriv_get_implied_volatility", window.clone()).await;
    assert_eq!(error.unwrap_err().code(), "DATA_TOO_LITTLE_HISTORY");

    // A move of m trades m/4 of the full range's value. So with the fee f, moves of 2f earn the m²/8
    // that they cost, and moves of f/2 earn four times that.
    let step = 0.0015_f64;
    for turn in 1..=40 {
        admin.advance_time(300).await.unwrap();
        admin
            .swap_to_price(&pool, sqrt_price_x96((step * f64::from(turn % 2)).exp()))
            .await
            .unwrap();
    }
    let found = world.look("deriv_get_implied_volatility", window.clone()).await;
    let years = (number(&found["period"]["to_time"]) - number(&found["period"]["from_time"]))
        / (365.0 * 86_400.0);
    let fee_yield = 40.0 * step / 4.0 * 0.003 / 0.997 / years;
    assert_near(&found["implied_percent"], 100.0 * (8.0 * fee_yield).sqrt(), 0.002);
    assert_near(&found["implied_over_realised"], 2.0, 0.1);

    let option = json!({ "kind": "call", "strike": "1", "days": 7, "token": a, "quote_token": b });
    let priced = world.look("deriv_price_option", option).await;
    assert_eq!(priced["volatility_from"], "realised");
    assert_near(&priced["volatility_percent"], number(&found["realised_percent"]), 0.01);
    assert_near(&priced["price"], 1.0, 1e-9);

    // The protocol takes a quarter.
    let mut window = window;
    window["to_block"] = found["period"]["to_block"].clone();
    let gross = world.look("intel_compute_lvr", window.clone()).await;
    let switch = setFeeProtocolCall { parts0: 4, parts1: 4 };
    admin.execute(pool.address().unwrap(), switch).await.unwrap();
    let taxed = world.look("deriv_get_implied_volatility", window.clone()).await;
    assert_near(
        &taxed["implied_percent"],
        number(&found["implied_percent"]) * 0.75_f64.sqrt(),
        1e-4,
    );
    let net = world.look("intel_compute_lvr", window).await;
    assert_near(&net["fees"], 0.75 * number(&gross["fees"]), 1e-9);
}

#[tokio::test]
async fn an_option_is_priced_both_ways_and_bad_terms_are_named() {
    let world = World::start().await;
    let price = async |more: Value| {
        let mut terms = json!({ "kind": " Call ", "strike": 100, "price": 100, "days": 365, "rate_percent": 5 });
        terms.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        world.call("deriv_price_option", terms).await
    };
    let call = price(json!({ "volatility_percent": 20 })).await.unwrap();
    let expected = [
        ("premium", 10.4506),
        ("delta", 0.636_831),
        ("vega", 0.375_24),
        ("theta_per_day", -6.414_03 / 365.0),
        ("rho", 0.532_325),
    ];
    for (field, expected) in expected {
        assert_near(&call[field], expected, 1e-5);
    }
    assert_near(
        &price(json!({ "premium": "10.4506" })).await.unwrap()["volatility_percent"],
        20.0,
        1e-5,
    );

    for (bad, cause) in [
        (json!({ "premium": "4" }), "above 4.877"),
        (json!({ "premium": "9", "volatility_percent": 20 }), "not both"),
        (json!({ "volatility_percent": 0 }), "`volatility_percent`"),
        (json!({ "volatility_percent": 20, "days": -1 }), "`days`"),
        (json!({ "volatility_percent": 20, "strike": 0 }), "`strike`"),
        (json!({}), "Or give `volatility_percent`"),
    ] {
        let error: Error = price(bad).await.unwrap_err();
        assert_has!(error, cause);
    }
}
