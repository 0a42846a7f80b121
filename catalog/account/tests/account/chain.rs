//! Blocks, gas, accounts, feeds and the token list.

use alloy_primitives::{Address, Bytes, U64, U128};
use bardo_tools_runtime::spec::Stack;
use bardo_tools_testkit::{Desk, assert_has, assert_near, call, context_with, number};
use serde_json::{Value, json};

async fn stand_ins(desk: &Desk) -> Address {
    let code =
        bardo_tools_devnet::compile("StandIns", &[("StandIns.sol", include_str!("StandIns.sol"))]);
    desk.devnet.admin().deploy("StandIns", code.await.unwrap()).await.unwrap()
}

#[tokio::test]
async fn a_block_is_found_by_number_or_by_a_time_in_any_spelling() {
    let desk = Desk::open().await;
    let admin = desk.devnet.admin();
    // 2100-01-01, at midnight and at noon.
    for time in [4_102_444_800_u64, 4_102_488_000] {
        admin.command("evm_mine", [time]).await.unwrap();
    }
    let number = admin.block_number().await.unwrap() - 1;
    let header: Value =
        admin.request("eth_getBlockByNumber", (U64::from(number), false)).await.unwrap();
    let block = desk.read("data_get_block", json!({ "number": number })).await;
    assert_eq!((&block["hash"], &block["utc"]), (&header["hash"], &json!("2100-01-01T00:00:00Z")));
    for time in [
        json!(4_102_444_800_u64),
        json!(" 4102487999 "),
        json!("2100-01-01"),
        json!("2100-01-01 11:59:59"),
        json!("2100-01-01T13:00+02:00"),
    ] {
        assert_eq!(desk.read("data_get_block", json!({ "time": time })).await, block, "{time}");
    }
    assert_eq!(desk.read("data_get_block", json!({})).await["number"], number + 1);
    for (arguments, cause) in [
        (json!({ "time": 4_102_444_800_000_u64 }), "not milliseconds"),
        (json!({ "time": "2001-01-01" }), "no block yet"),
        (json!({ "number": number + 2 }), "has reached block"),
        (json!({ "number": 1, "time": 1 }), "not both"),
    ] {
        assert_has!(desk.refusal("data_get_block", arguments).await, cause);
    }
}

#[tokio::test]
async fn gas_costs_follow_the_base_fee_and_add_the_data_fee_on_the_op_stack() {
    let desk = Desk::open().await;
    let admin = desk.devnet.admin();
    let code: Bytes =
        admin.request("eth_getCode", (stand_ins(&desk).await, "latest")).await.unwrap();
    admin
        .command("anvil_setCode", ("0x420000000000000000000000000000000000000F", code))
        .await
        .unwrap();
    admin
        .command("anvil_setNextBlockBaseFeePerGas", [U64::from(20_000_000_000_u64)])
        .await
        .unwrap();
    admin.mine(1).await.unwrap();
    let tip: U128 = admin.request("eth_maxPriorityFeePerGas", json!([])).await.unwrap();
    let gwei = 20.0 + f64::from(tip) / 1e9;

    let plain = desk.read("data_get_gas_price", json!({})).await;
    assert_eq!(
        (&plain["base_fee_gwei"], &plain["costs"][0]["l1_data_fee"]["raw"]),
        (&json!("20"), &json!("0"))
    );
    assert_near(&plain["costs"][0]["usd"], 21_000.0 * gwei / 1e9 * 3_000.0, 1e-6);

    let ctx = context_with(&desk.devnet, desk.proxy.url(), |chain| chain.stack = Some(Stack::Op));
    let swap = call(&ctx, "data_get_gas_price", json!({})).await.unwrap()["costs"][2].take();
    assert_eq!(swap["l1_data_fee"]["value"], "0.00000042");
    assert_near(&swap["total"], number(&plain["costs"][2]["total"]) + 420e-9, 1e-12);
}

#[tokio::test]
async fn accounts_are_told_apart() {
    let desk = Desk::open().await;
    let (devnet, safe) = (&desk.devnet, stand_ins(&desk).await);
    let (delegator, usdc) = (devnet.account(3).address, devnet.token("USDC"));
    devnet
        .admin()
        .command("anvil_setCode", (delegator, format!("0xef0100{usdc:x}")))
        .await
        .unwrap();
    let of = async |account: Option<Address>| {
        desk.read("data_get_account_type", json!({ "account": account })).await
    };

    let wallet = of(None).await;
    let held = devnet.admin().balance(Address::ZERO, devnet.account(0).address).await.unwrap();
    assert_eq!([&wallet["kind"], &wallet["balance"]["raw"]], ["eoa", &held.to_string()]);
    let delegated = of(Some(delegator)).await;
    assert_eq!([&delegated["kind"], &delegated["delegate"]], ["eip7702", &usdc.to_string()]);
    let safe = of(Some(safe)).await;
    assert_eq!((&safe["kind"], &safe["safe"]["threshold"]), (&json!("safe"), &json!(2)));
    assert_eq!(safe["safe"]["owners"][2], Address::with_last_byte(3).to_string());
    // WETH's fallback takes any call.
    for (address, name) in [(devnet.token("WETH"), "WETH"), (devnet.contract("permit2"), "permit2")]
    {
        let contract = of(Some(address)).await;
        assert_eq!([&contract["kind"], &contract["known_as"]], ["contract", name]);
    }
}

#[tokio::test]
async fn a_feed_gives_its_answer_and_its_age_even_when_stale() {
    let desk = Desk::open().await;
    let admin = desk.devnet.admin();
    admin.set_feed_prices(&[("WETH", 3_123.5)]).await.unwrap();
    let fresh = desk.read("data_get_oracle_price", json!({ "token": "ETH" })).await;
    assert_eq!((&fresh["price"], &fresh["fresh"]), (&json!("3123.5"), &json!(true)));

    admin.advance_time(40 * 86_400).await.unwrap();
    let stale =
        desk.read("data_get_oracle_price", json!({ "feed": desk.devnet.feed("WETH") })).await;
    assert_eq!((&stale["price"], &stale["fresh"]), (&fresh["price"], &json!(false)));
    assert_near(&stale["age_seconds"], 40.0 * 86_400.0, 1e-3);
    for (arguments, cause) in [
        (json!({ "token": desk.devnet.odd_token("UNLISTED") }), "No feed is listed"),
        (json!({ "feed": desk.devnet.token("DAI") }), "no positive answer"),
        (json!({}), "either"),
    ] {
        assert_has!(desk.refusal("data_get_oracle_price", arguments).await, cause);
    }
}

#[tokio::test]
async fn a_search_finds_listed_tokens_alone_and_asks_no_node() {
    let desk = Desk::open().await;
    let search = async |arguments| {
        let found = desk.read("data_search_tokens", arguments).await;
        Vec::from_iter(
            found["tokens"].as_array().unwrap().iter().map(|token| token["symbol"].clone()),
        )
    };
    assert_eq!(search(json!({ "query": " $Eth " })).await[..2], ["ETH", "WETH"]);
    assert_eq!(search(json!({ "query": "usd", "limit": 1, "offset": 1 })).await, ["USDT"]);
    assert_eq!(search(json!({ "query": "wraped" })).await, ["WBTC", "WETH"]);
    assert_eq!(search(json!({ "query": desk.devnet.token("DAI") })).await, ["DAI"]);
    assert!(search(json!({ "query": desk.devnet.odd_token("FAKE_USDC") })).await.is_empty());
    assert_eq!((search(json!({})).await.len(), desk.proxy.requests().len()), (6, 0));
}
