//! Routes side by side and the largest trade, against the quoters and a closed form.

use alloy_primitives::U256;
use bardo_tools_devnet::PoolKind;
use bardo_tools_testkit::{Desk, assert_has, assert_near, number};
use bardo_tools_uniswap::math::Exact;
use serde_json::json;

use crate::contracts;
use crate::world::ONE;

#[tokio::test]
async fn each_pool_alone_is_its_quoter_s_answer_and_none_beats_the_best() {
    let desk = Desk::open().await;
    let (devnet, weth) = (&desk.devnet, desk.devnet.token("WETH"));
    let sides = [
        (Exact::Input, "50", 50 * ONE, "amount_out"),
        (Exact::Output, "150000", 150_000_000_000, "amount_in"),
    ];
    for (exact, amount, raw, quoted) in sides {
        let arguments = json!({ "token_in": "WETH", "token_out": "USDC", "amount": amount, "exact_output": exact == Exact::Output });
        let compared = desk.read("uniswap_compare_routes", arguments.clone()).await;
        let routes = compared["routes"].as_array().unwrap();
        assert_eq!(routes[0]["route"], desk.read("uniswap_get_quote", arguments).await["route"]);
        let gaps: Vec<_> = routes.iter().map(|route| number(&route["worse_by_bps"])).collect();
        assert!(gaps[0] == 0.0 && gaps.is_sorted(), "{gaps:?}");

        for pool in devnet.pools_of(weth, devnet.token("USDC")) {
            let name = match pool.kind {
                PoolKind::V2 { address } | PoolKind::V3 { address, .. } => address.to_string(),
                PoolKind::V4 { id, .. } => id.to_string(),
            };
            let alone = routes
                .iter()
                .find(|r| r["kind"] == "single_pool" && r["route"][0]["hops"][0]["pool"] == name);
            let expected = contracts::quote(devnet, pool, weth, exact, raw)
                .await
                .map(|amount| json!(amount.to_string()));
            assert_eq!(alone.map(|route| &route[quoted]["raw"]), expected.as_ref());
        }
        for version in ["v2", "v3", "v4"] {
            let only =
                routes.iter().find(|route| route["kind"] == format!("{version}_only")).unwrap();
            let mut hops = only["route"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|path| path["hops"].as_array().unwrap());
            assert!(hops.all(|hop| hop["version"] == version));
        }
    }
}

#[tokio::test]
async fn the_largest_trade_meets_the_closed_form_and_a_larger_one_passes_the_impact() {
    let desk = Desk::open().await;
    let admin = desk.devnet.admin();
    let [a, b] =
        [admin.deploy_token("A", 18).await.unwrap(), admin.deploy_token("B", 18).await.unwrap()];
    let size =
        |a, b, bps: u16| json!({ "token_in": a, "token_out": b, "max_price_impact_bps": bps });
    assert_has!(
        desk.refusal("uniswap_get_max_trade_size", size(a, b, 100)).await,
        "ROUTING_NO_ROUTE"
    );

    let pair = admin.create_v2_pool(a, b).await.unwrap();
    admin.add_reserves(&pair, U256::from(1_000 * ONE), U256::from(1_000 * ONE)).await.unwrap();
    for bps in [100, 9_000] {
        // A pair's impact is what is left of the input after the fee, over the reserve with that
        // added. Impacts are rounded to whole basis points.
        let impact = (f64::from(bps) + 0.5) / 1e4;
        let largest = desk.read("uniswap_get_max_trade_size", size(a, b, bps)).await;
        assert_near(&largest["amount_in"], 1_000.0 * impact / (1.0 - impact) / 0.997, 0.002);
    }

    let [weth, usdc] = ["WETH", "USDC"].map(|symbol| desk.devnet.token(symbol));
    let largest = desk.read("uniswap_get_max_trade_size", size(weth, usdc, 50)).await;
    let more = format!("{:.6}", number(&largest["amount_in"]) * 1.05);
    let beyond = desk
        .read("uniswap_get_quote", json!({ "token_in": weth, "token_out": usdc, "amount": more }))
        .await;
    assert!(
        number(&largest["price_impact_bps"]) <= 50.0 && number(&beyond["price_impact_bps"]) > 50.0
    );
}
