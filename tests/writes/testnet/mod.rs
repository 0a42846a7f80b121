//! The tools that drive the devnet. No test waits or refreshes: each read must see the change.

mod bootstrap;

use bardo_tools::prelude::*;
use bardo_tools::runtime::price;
use bardo_tools::{Category, Settings, ToolRegistry, Value, json};
use bardo_tools_testkit::{Postgres, Verdict, assert_has};

use crate::support::World;

async fn world() -> World {
    World::with(&[], |_, settings| settings.tools.profile = "development".into()).await
}

async fn run(golem: &ToolRegistry, tool: &str, arguments: Value) -> Value {
    golem.call(tool, arguments).await.unwrap_or_else(|error| panic!("{tool}: {error}"))
}

async fn balance(golem: &ToolRegistry, token: impl Into<Value>) -> Value {
    run(golem, "data_get_balance", json!({ "token": token.into() })).await["balance"]["value"]
        .take()
}

fn trade(sell: impl Into<Value>, buy: impl Into<Value>, amount: &str) -> Value {
    json!({ "token_in": sell.into(), "token_out": buy.into(), "amount": amount })
}

/// To within a percent, which covers the fees.
async fn assert_sells_for(golem: &ToolRegistry, trade: Value, expected: f64) {
    let quote = run(golem, "uniswap_get_quote", trade).await;
    let got: f64 = quote["amount_out"]["value"].as_str().unwrap().parse().unwrap();
    assert!((got / expected - 1.0).abs() < 0.01, "{got} is not about {expected}");
}

#[tokio::test]
async fn a_new_token_gets_a_pool_of_each_version_and_a_price() {
    let world = world().await;
    let token =
        run(&world, "testnet_deploy_token", json!({ "symbol": " Play ", "decimals": 9 })).await;
    assert_eq!((&token["symbol"], &token["decimals"]), (&json!("Play"), &json!(9)));
    let play = &token["address"];
    assert_eq!(balance(&world, play.clone()).await, "0");
    run(&world, "testnet_fund_account", json!({ "token": play, "amount": "12.5" })).await;
    assert_eq!(balance(&world, play.clone()).await, "12.5");

    for (version, partner, price) in
        [("v2", "USDC", "2"), ("v3", "DAI", "2"), ("V4", "ETH", "0.0005")]
    {
        let pool = json!({
            "token_a": play, "token_b": partner, "price": price, "amount_a": "100000", "version": version,
        });
        let made = run(&world, "testnet_deploy_mock_pool", pool.clone()).await;
        let pair = json!({ "token_a": play, "token_b": partner });
        assert_has!(run(&world, "data_get_pools_by_token_pair", pair).await, made["pool"]);
        let again = world.call("testnet_deploy_mock_pool", pool).await.unwrap_err();
        assert_eq!(again.code(), "VALIDATION_POOL_EXISTS");
    }
    assert_sells_for(&world, trade(play.clone(), "USDC", "1"), 2.0).await;

    let moved = run(&world, "testnet_move_price", json!({ "token": play, "price_usd": "1" })).await;
    assert_eq!((&moved["pools_moved"], &moved["feed_moved"]), (&json!(3), &json!(false)));
    assert_sells_for(&world, trade(play.clone(), "USDC", "1"), 1.0).await;
    assert_sells_for(&world, trade("USDC", play.clone(), "1"), 1.0).await;
}

#[tokio::test]
async fn a_moved_price_can_be_traded_at_even_a_year_later() {
    let world = world().await;
    run(&world, "testnet_move_price", json!({ "token": "ETH", "price_usd": 2400 })).await;
    assert_sells_for(&world, trade("WETH", "USDC", "1"), 2400.0).await;
    assert_sells_for(&world, trade("USDC", "WETH", "2400"), 1.0).await;

    let (year, before) =
        (365 * 86_400, world.context().view(None).await.unwrap().block().timestamp);
    let head = run(&world, "testnet_time_travel", json!({ "seconds": year })).await;
    let view = world.context().view(None).await.unwrap();
    assert!(view.block().timestamp >= before + year && head["time"] == view.block().timestamp);
    let fed = price::from_feed(&view, view.spec().wrapped.as_ref().unwrap()).await.unwrap();
    assert_eq!(fed.unwrap().usd.to_string(), "2400");
    world.write("uniswap_execute_swap", trade("WETH", "USDC", "1")).await;

    let manipulated = json!({ "token": "WETH", "price_usd": "1900", "move_feed": false });
    run(&world, "testnet_move_price", manipulated).await;
    let refusal = world.call("uniswap_execute_swap", trade("WETH", "USDC", "1")).await.unwrap_err();
    assert!(refusal.code().starts_with("SAFETY_"), "{refusal}");
    let absurd = json!({ "token": "WETH", "price_usd": "0" });
    assert_has!(world.call("testnet_move_price", absurd).await.unwrap_err(), "factor of 100");
}

#[tokio::test]
async fn a_revert_undoes_balances_logs_and_the_wallets_own_writes() {
    let postgres = Postgres::start();
    let world = World::with(&[], |_, settings| {
        settings.tools.profile = "development".into();
        settings.database_url = Some(postgres.url().into());
    })
    .await;
    let saved = run(&world, "testnet_snapshot", json!({})).await;
    let revert = json!({ "snapshot_id": saved["snapshot_id"] });
    let since = json!({ "token": "DAI", "from_block": saved["block"] });
    let transfers = async || {
        let listed = run(&world, "data_get_token_transfers", since.clone()).await;
        listed["transfers"].as_array().unwrap().len()
    };

    world.write("uniswap_execute_swap", trade("WETH", "USDC", "1")).await;
    run(&world, "testnet_fund_account", json!({ "token": "DAI", "amount": 5 })).await;
    // Deep enough for the log to be cached.
    world.devnet.admin().mine(70).await.unwrap();
    let later = run(&world, "testnet_snapshot", json!({})).await;
    assert_eq!((balance(&world, "WETH").await, transfers().await), (json!("99"), 1));

    assert_eq!(run(&world, "testnet_revert", revert.clone()).await["block"], saved["block"]);
    assert_eq!(balance(&world, "WETH").await, "100");
    world.devnet.admin().mine(80).await.unwrap();
    // A pipeline that took this for a reorganisation would send the first swap again.
    world.write("uniswap_execute_swap", trade("WETH", "USDC", "0.5")).await;
    assert_eq!((balance(&world, "WETH").await, transfers().await), (json!("99.5"), 0));

    for stale in [revert, json!({ "snapshot_id": later["snapshot_id"] })] {
        assert_eq!(
            world.call("testnet_revert", stale).await.unwrap_err().code(),
            "DATA_NO_SNAPSHOT"
        );
    }
    assert_eq!(balance(&world, "WETH").await, "99.5");
}

#[tokio::test]
async fn no_other_chain_is_touched_whatever_the_settings_say() {
    let world = world().await;
    let height = world.devnet.admin().block_number().await.unwrap();
    let refuses_all = async |golem: &ToolRegistry, chain: &str| {
        let tools = golem.tools().filter(|tool| tool.category == Category::Testnet);
        let tools: Vec<_> =
            tools.filter(|tool| tool.input_schema()["properties"]["chain"].is_object()).collect();
        assert_eq!(tools.len(), 7);
        for tool in tools {
            let mut arguments = tool.example();
            arguments["chain"] = chain.into();
            let refusal = golem.call(tool.name, arguments).await.unwrap_err();
            assert_eq!(refusal.code(), "SAFETY_NOT_A_DEVNET", "{}", tool.name);
        }
    };

    let rpc = vec![world.proxy.url().parse().unwrap()];
    refuses_all(&world.another(|settings| settings.chain_mut("base").rpc = rpc), "base").await;
    assert_eq!(world.proxy.round_trips(), 0);

    world.proxy.rule(|request| match &*request.method {
        "eth_chainId" => Verdict::Result(json!("0x1")),
        _ => Verdict::Forward,
    });
    refuses_all(&world, "devnet").await;
    world.proxy.rule(|request| match request.method.starts_with("anvil_") {
        true => Verdict::Error(-32601, "method not found".into()),
        false => Verdict::Forward,
    });
    refuses_all(&world, "devnet").await;
    assert_eq!(world.devnet.admin().block_number().await.unwrap(), height);

    world.proxy.heal();
    assert_eq!(run(&world, "testnet_setup_local", json!({})).await["started"], false);
    let refusal = world.call("testnet_stop_local", json!({})).await.unwrap_err();
    assert_eq!(refusal.code(), "VALIDATION_DEVNET_NOT_STARTED");
}

#[tokio::test]
async fn a_golem_with_no_chain_starts_one_trades_on_it_and_starts_over() {
    let home = tempfile::tempdir().unwrap();
    let mut settings = Settings::from_toml("public_endpoints = false").unwrap();
    settings.wallet.private_key = Some(bardo_tools_testkit::SMALL_WALLET_KEY.into());
    (settings.home, settings.tools.profile) = (Some(home.path().into()), "development".into());
    settings.tools.commit_wait_seconds = 120;
    let golem = ToolRegistry::from_settings(settings).unwrap();
    assert_has!(
        golem.call("testnet_snapshot", json!({})).await.unwrap_err(),
        "testnet_setup_local"
    );
    let unknown = golem.call("testnet_setup_local", json!({ "with": "avae" })).await;
    assert_has!(unknown.unwrap_err(), "aave");

    for _ in 0..2 {
        let chain = run(&golem, "testnet_setup_local", json!({})).await;
        assert!(chain["started"] == true && !chain.to_string().contains("private_key"));
        assert_eq!(balance(&golem, "ETH").await, "0");
        run(&golem, "testnet_fund_account", json!({ "amount": "2" })).await;
        let wrapped = run(&golem, "uniswap_wrap_native", json!({ "amount": "1" })).await;
        assert_eq!(wrapped["status"], "confirmed");
        assert_eq!(balance(&golem, "WETH").await, "1");

        run(&golem, "testnet_stop_local", json!({})).await;
        assert_has!(
            golem.call("testnet_snapshot", json!({})).await.unwrap_err(),
            "does not answer"
        );
    }
}
