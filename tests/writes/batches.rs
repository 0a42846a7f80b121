//! Several swaps in one transaction.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_testkit::assert_has;

use crate::support::{World, change};

const BATCH: &str = "uniswap_execute_batch_swap";

fn batch(swaps: &[[&str; 3]]) -> Value {
    let swaps = swaps.iter().map(
        |[amount, sold, bought]| json!({ "token_in": sold, "token_out": bought, "amount": amount }),
    );
    json!({ "swaps": swaps.collect::<Vec<_>>() })
}

fn quoted(preview: &Value, swap: usize) -> i128 {
    preview["details"]["swaps"][swap]["amount_out"]["raw"].as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn each_swap_of_one_transaction_gives_its_quote_even_where_they_want_one_pool() {
    let world = World::start().await;
    let [usdc, weth, dai, wbtc] = ["USDC", "WETH", "DAI", "WBTC"].map(|it| world.devnet.token(it));
    let mut swaps = batch(&[
        ["2000", "USDC", "WETH"],
        ["2000", "USDC", "WETH"],
        ["0.5", "ETH", "DAI"],
        ["0.01", "USDT", "WBTC"],
    ]);
    swaps["swaps"][3]["exact_output"] = true.into();
    let preview = world.preview(BATCH, swaps).await.unwrap();
    let before = world.balance(weth).await;
    let result = world.commit(&preview).await.unwrap();

    assert_eq!(result["status"], "confirmed", "{result:#}");
    let labels = preview["transactions"].as_array().unwrap().iter().map(|tx| &tx["label"]);
    assert_eq!(labels.filter(|label| *label == "Swap").count(), 1);
    let both = quoted(&preview, 0) + quoted(&preview, 1);
    assert_eq!(world.balance(weth).await - before, U256::from(both));
    for (token, expected) in [(usdc, -4_000_000_000), (dai, quoted(&preview, 2)), (wbtc, 1_000_000)]
    {
        assert_eq!(change(&result["actual"], token), expected);
    }
    let audit = world.call("safety_audit_approvals", json!({})).await.unwrap();
    let mut left = audit["approvals"].as_array().unwrap().iter();
    assert!(left.all(|approval| approval["kind"] == "permit2"), "{audit:#}");
}

#[tokio::test]
async fn one_swap_past_its_floor_stops_them_all() {
    let world = World::start().await;
    let preview =
        world.preview(BATCH, batch(&[["1", "ETH", "USDC"], ["100", "USDT", "DAI"]])).await;
    let (weth, usdc) = (world.devnet.token("WETH"), world.devnet.token("USDC"));
    for sold in [weth, Token::NATIVE] {
        for pool in world.devnet.pools_of(sold, usdc) {
            world.devnet.admin().swap(pool, sold, U256::from(2 * 10_u128.pow(20))).await.unwrap();
        }
    }
    let error = world.commit(&preview.unwrap()).await.unwrap_err();
    assert_eq!(error.code(), "EXECUTION_PRICE_MOVED", "{error}");
    assert!(error.retryable());
    assert_eq!(world.proxy.count("eth_sendRawTransaction"), 0);
}

#[tokio::test]
async fn what_cannot_be_quoted_right_is_refused() {
    const INVALID: &str = "VALIDATION_INVALID_ARGUMENT";
    let world = World::start().await;
    let chained = batch(&[["25", "USDC", "WETH"], ["0.001", "WETH", "DAI"]]);
    assert_has!(world.refused(INVALID, BATCH, chained).await, "buys WETH and another sells it");

    // Its one pool is the only way in.
    let token = world.devnet.odd_token("UNLISTED");
    world.allow(AllowKind::Token, token).await;
    let token = &token.to_string();
    let shared = batch(&[["0.01", "WETH", token], ["25", "USDC", token]]);
    assert_has!(world.refused("ROUTING_SHARED_POOL", BATCH, shared).await, "Swap 2");

    for count in [0, 11] {
        world.refused(INVALID, BATCH, batch(&vec![["1", "USDC", "DAI"]; count])).await;
    }
    let too_fine = batch(&[["1", "USDC", "DAI"], ["0.0000001", "USDT", "DAI"]]);
    assert_has!(world.refused(INVALID, BATCH, too_fine).await, "Swap 2", "7 decimals");
    let too_much = batch(&[["6000", "USDC", "DAI"], ["6000", "USDT", "WETH"]]);
    world.refused("CAP_VALUE_PER_TX", BATCH, too_much).await;
}
