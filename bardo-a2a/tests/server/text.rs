//! Free text, on a devnet that poses as Ethereum.

use bardo_tools::ToolRegistry;
use bardo_tools::runtime::spec::PriceHint;
use bardo_tools_testkit::{Devnet, assert_has, devnet};
use serde_json::{Value, json};

use crate::client::{answer, error, number, result, state};
use crate::fixture::Fixture;

/// The specification's request, byte for byte.
const REQUEST: &str = r#"{
  "jsonrpc": "2.0",
  "method": "tasks/send",
  "params": {
    "id": "task-123",
    "message": {
      "role": "user",
      "parts": [{ "type": "text", "text": "Get WETH price on Ethereum" }]
    }
  }
}"#;

/// A devnet with chain id 1, and with the price feeds at the address book's addresses. The server
/// is told nothing but its URL.
async fn ethereum(weth_usd: f64) -> Devnet {
    let (devnet, book) = (devnet().await, ToolRegistry::builder().build().unwrap());
    let admin = devnet.admin();
    admin.set_feed_prices(&[("WETH", weth_usd)]).await.unwrap();
    let ethereum = book.chains().get(Some(&bardo_tools::ChainRef::Id(1))).unwrap().spec();
    for symbol in ["WETH", "USDC"] {
        let listed = ethereum.tokens.by_symbol(symbol).unwrap().unwrap();
        let Some(PriceHint::Feed { feed, .. }) = listed.price else {
            panic!("{symbol} has a feed")
        };
        let code: Value =
            admin.request("eth_getCode", (devnet.feed(symbol), "latest")).await.unwrap();
        admin.command("anvil_setCode", (feed, code)).await.unwrap();
        // Copies the storage that the two reads of a feed touch: `decimals` and `latestRoundData`.
        for selector in ["0x313ce567", "0xfeaf968c"] {
            let call = json!([{ "to": devnet.feed(symbol), "data": selector }, "latest", { "tracer": "prestateTracer" }]);
            let touched: Value = admin.request("debug_traceCall", call).await.unwrap();
            for (slot, value) in
                touched[format!("{:#x}", devnet.feed(symbol))]["storage"].as_object().unwrap()
            {
                admin.command("anvil_setStorageAt", (feed, slot, value)).await.unwrap();
            }
        }
    }
    admin.command("anvil_setChainId", [1]).await.unwrap();
    admin.mine(1).await.unwrap();
    devnet
}

#[tokio::test]
async fn the_specifications_request_gets_the_price() {
    let devnet = ethereum(1234.5).await;
    let server =
        Fixture::start(&format!("[chains.ethereum]\nrpc = ['{}']", devnet.rpc_url())).await;
    // Whoever tries the example will try it twice.
    for _ in 0..2 {
        let (_, response) = answer(server.post().body(REQUEST)).await;
        let (task, price) = (&response["result"], result(&response["result"]));
        assert_eq!((&task["id"], &price["chain"]), (&json!("task-123"), &json!("ethereum")));
        assert_eq!(number(&price["price"]), 1234.5);
        assert_eq!(price["token"]["address"], "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2");
    }

    let task = server.say("What is the token price?", &Value::Null).await;
    assert_eq!(state(&task), "TASK_STATE_INPUT_REQUIRED");
    let candidates = &task["status"]["message"]["parts"][1]["data"]["candidates"];
    assert_eq!(
        (&candidates[0]["tool"], &candidates[0]["missing"]),
        (&json!("data_get_token_price"), &json!(["token"]))
    );
    let task = server.say("WETH in USDC on Etherium", &task["id"]).await;
    assert_eq!(state(&task), "TASK_STATE_INPUT_REQUIRED");
    assert_has!(error(&task), "Did you mean `ethereum`?");
    let task = server.say("ethereum", &task["id"]).await;
    assert_eq!(
        (number(&result(&task)["price"]), &result(&task)["quote_currency"]),
        (1234.5, &json!("USDC"))
    );
}

#[tokio::test]
async fn text_never_reaches_a_write() {
    let server = Fixture::start("").await;
    let direct = json!({ "tool": "test_slow_write" });
    for text in
        ["test_slow_write", "slow write", &direct.to_string(), r#"{"tool": "emergency_halt"}"#]
    {
        let task = server.say(text, &Value::Null).await;
        assert_eq!(state(&task), "TASK_STATE_INPUT_REQUIRED");
        assert_has!(task["status"]["message"], "Text reaches only read tools");
    }
    let fronted = json!({ "tool": "query_state", "arguments": direct }).to_string();
    assert_has!(error(&server.say(&fronted, &Value::Null).await), "is not a read");
    assert_eq!(
        result(
            &server.say(r#"{"tool": "test_echo", "arguments": {"value": 1}}"#, &Value::Null).await
        ),
        1
    );
}
