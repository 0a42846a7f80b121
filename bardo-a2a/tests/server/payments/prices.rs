//! What an outsider can buy, at what price, and that there is no way round it.

use bardo_tools::prelude::{Address, U256};
use bardo_tools_testkit::{assert_has, devnet};
use reqwest::Method;
use serde_json::{Value, from_value, json};

use super::{PAY_TO, QUOTE, QUOTE_PRICE, Shop, in_header, quote, send, swap_of};
use crate::auth::siwe::Account;
use crate::client::{answer, call, error, message, result};
use crate::process::command;

const SWAP: &str = "uniswap_execute_swap";

fn pointing(front: &str, tool: &str, arguments: Value) -> Value {
    call(front, json!({ "Tool ": tool, "arguments": arguments }))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_costs_what_the_catalog_says_of_the_tool_that_runs() {
    let own = "prices = { simulation = 0.25 }\n\
               tool_prices = { DATA_get_balance = '0.000007', data_get_chains = 0 }";
    let shop = Shop::with("", own).await;
    let (_, catalog) = answer(shop.request(Method::GET, "/catalog.json")).await;
    let listed = |name: &str| {
        let mut tools = catalog["tools"].as_array().unwrap().iter();
        tools.find(|tool| tool["name"] == name).unwrap()["price"]["raw"].clone()
    };
    let words = |text: &str| message(json!({ "text": text }));
    for (asked, tool, price) in [
        (call("data_get_token_price", json!({})), "data_get_token_price", "1000"),
        (call("data_get_balance", json!({})), "data_get_balance", "7"),
        (call("intel_calculate_il", json!({})), "intel_calculate_il", "250000"),
        (quote(), QUOTE, "2000"),
        (pointing("query_state", QUOTE, swap_of("1")), QUOTE, "2000"),
        (words("Quote 1 WETH to USDC"), QUOTE, "2000"),
        (words(&json!({ "tool": QUOTE }).to_string()), QUOTE, "2000"),
        (call(SWAP, swap_of("1")), SWAP, "10000"),
        (pointing("preview_action", SWAP, swap_of("1")), SWAP, "10000"),
    ] {
        assert_eq!(send(shop.unpaid(&asked)).await.offer()["amount"], price, "{asked}");
        assert_eq!(listed(tool), price);
    }
    assert_eq!(catalog["x402"]["payTo"], PAY_TO.to_string());
    assert!(listed("wallet_get_history").is_null() && listed("stream_price_feed").is_null());

    let free = send(shop.unpaid(&call("data_get_chains", json!({})))).await;
    assert_has!(result(free.task()), "devnet");
    result(&shop.call(QUOTE, swap_of("1")).await);
    assert_eq!(shop.runs(QUOTE).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_payment_reaches_what_is_the_owners_or_has_no_end() {
    let shop = Shop::open().await;
    let payment = in_header(&shop.order(quote()).await.payment);
    let feed = json!({ "token": "WETH" });
    let twice = json!({ "tool": QUOTE, "arguments": swap_of("1") });
    for (asked, code) in [
        (call("intel_get_agent_revenue", json!({})), "AUTH_FORBIDDEN"),
        (pointing("query_state", "wallet_get_history", json!({})), "AUTH_FORBIDDEN"),
        (call("commit_action", json!({ "action_id": "act_1" })), "AUTH_FORBIDDEN"),
        (call("emergency_halt", json!({ "reason": "none" })), "AUTH_FORBIDDEN"),
        (call("stream_price_feed", feed.clone()), "AUTH_NOT_FOR_SALE"),
        (pointing("query_state", "stream_price_feed", feed), "AUTH_NOT_FOR_SALE"),
        (pointing("query_state", "query_state", twice), "VALIDATION_INVALID_ARGUMENT"),
        (pointing("query_state", SWAP, swap_of("1")), "VALIDATION_INVALID_ARGUMENT"),
    ] {
        for method in ["SendMessage", "SendStreamingMessage"] {
            let request = shop.anonymously(method, json!({ "message": asked }));
            let reply = send(request.header("PAYMENT-SIGNATURE", &payment)).await;
            assert_eq!(error(reply.task())["code"], code, "{asked}");
        }
    }
    assert_eq!(send(shop.request(Method::GET, "/metrics")).await.status, 401);
    assert_eq!(send(shop.unpaid(&quote()).bearer_auth("a-wrong-key")).await.status, 401);
    shop.assert_income(0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_paid_trade_gives_transactions_that_work_for_the_payer() {
    let shop = Shop::open().await;
    let (admin, payer) = (shop.devnet.admin(), shop.payer.address());
    let sale = json!({ "token_in": "WETH", "token_out": "DAI", "amount": "1" });
    let bought = shop.buy(&shop.order(call(SWAP, sale)).await).await;
    let preview = bought.answer();
    assert!(preview.get("action_id").is_none());

    let dai = async || admin.balance(shop.devnet.token("DAI"), payer).await.unwrap();
    let before = dai().await;
    for transaction in preview["transactions"].as_array().unwrap() {
        assert_eq!(from_value::<Address>(transaction["from"].clone()).unwrap(), payer);
        admin.command("eth_sendTransactionSync", [transaction]).await.unwrap();
    }
    assert_eq!((dai().await - before).to_string(), preview["details"]["amount_out"]["raw"]);
    let wallet = shop.devnet.account(0).address;
    let sent: U256 = admin.request("eth_getTransactionCount", (wallet, "latest")).await.unwrap();
    assert!(sent.is_zero());
    shop.assert_income(10_000).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_who_only_signed_in_pays_too() {
    let shop = Shop::open().await;
    let session = Account::random().session(&shop).await;
    let asking = || shop.unpaid(&quote()).bearer_auth(&session.key);
    let payment = shop.payer.pay(&send(asking()).await.offer(), |_| {});
    send(asking().header("PAYMENT-SIGNATURE", in_header(&payment))).await.answer();
    let (_, over_mcp) = answer(session.mcp_tool(QUOTE, swap_of("1"))).await;
    assert_eq!(over_mcp["result"]["structuredContent"]["accepts"][0]["amount"], "2000");
    shop.assert_income(QUOTE_PRICE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn settings_that_would_lose_money_stop_the_start() {
    let (devnet, home) = (devnet().await, tempfile::tempdir().unwrap());
    let (local, to) = ("facilitator = 'http://127.0.0.1:1'", &format!("pay_to = '{PAY_TO}'"));
    for (lines, cause) in [
        ([local, "", ""], "`pay_to` is missing"),
        ([local, &format!("pay_to = '{}'", Address::ZERO), ""], "would be lost"),
        (["facilitator = 'http://pay.invalid'", to, ""], "must begin with https://"),
        ([local, to, "prices = { data = '0.0000001' }"], "at most 6 decimals"),
        ([local, to, "prices = { qoute = 1 }"], "quote"),
        ([local, to, "tool_prices = { uniswap_get_qoute = 1 }"], QUOTE),
        ([local, to, "tool_prices = { query_state = 1 }"], "no price of its own"),
    ] {
        let chain = devnet.config_toml(devnet.rpc_url());
        let config = format!("{chain}\n[server.x402]\n{}", lines.join("\n"));
        let ran = command(home.path(), &config).output().unwrap();
        assert_has!(String::from_utf8_lossy(&ran.stderr), "CONFIG_INVALID", cause);
    }
}
