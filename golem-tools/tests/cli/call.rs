//! `call`, for tools that read.

use bardo_tools::json;
use bardo_tools_testkit::{Proxy, Verdict, assert_has, devnet};

use crate::owner::{Owner, Ran};

#[tokio::test]
async fn json_and_either_spelling_of_a_flag_give_one_result() {
    let devnet = devnet().await;
    let owner = Owner::on(&devnet);
    let price =
        |arguments: &[&str]| owner.json(&[&["call", "data_get_token_price"], arguments].concat());

    let result =
        price(&["--args", r#"{"token": "WBTC", "quote_currency": "WETH", "chain": 31337}"#]);
    assert_eq!(result["price"], "20");
    assert_eq!(price(&["--token", "wbtc", "--quote-currency", "WETH", "--chain", "31337"]), result);
    assert_eq!(price(&["--quote_currency=WETH", "--args", r#"{"token": "WBTC"}"#]), result);
}

#[tokio::test]
async fn global_options_stand_anywhere_and_people_get_an_outline() {
    let devnet = devnet().await;
    let (owner, config) = (Owner::new(), devnet.config_path().to_str().unwrap());
    let result = owner.json(&["--config", config, "call", "data_get_balance", "--token", "WETH"]);
    assert_eq!(result["balance"], json!({ "value": "100", "raw": "100000000000000000000" }));

    let text = owner.text(&["call", "data_get_balance", "--token", "WETH", "--config", config]);
    assert_has!(text, "balance: 100\n", "token:\n", "  symbol: WETH");
}

#[test]
fn the_model_facing_tools_are_callable_too() {
    let words = ["call", "query_state", "--tool", "data_get_chains", "--arguments", "{}"];
    assert_eq!(Owner::new().json(&words), json!({ "chains": [] }));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failing_endpoint_is_logged_without_its_key() {
    let devnet = devnet().await;
    let proxy = Proxy::start(devnet.rpc_url()).await;
    proxy.rule(|_| Verdict::Status(401));
    let owner =
        Owner::with_config(&devnet.config_toml(&format!("{}/v2/hunter2hunter2", proxy.url())));
    let mut command = owner.command(&["call", "data_get_balance", "--token", "ETH"]);
    let ran = Ran::of(command.env("BARDO_LOG_LEVEL", "TRACE"));
    assert_has!(ran.stderr, "endpoint failed", "DATA_RPC_UNAVAILABLE", "check its key");
    assert!(!ran.stderr.contains("hunter2") && !ran.stderr.contains("127.0.0.1"), "{ran:?}");
}
