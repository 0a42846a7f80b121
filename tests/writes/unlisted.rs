//! Tokens that are not on the chain's list, in the portfolio and in a sweep of the wallet.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_devnet::Protocol;
use bardo_tools_testkit::{Verdict, assert_has, assert_near, raw};

use crate::support::World;

const HEIR: Address = Address::repeat_byte(0x77);

/// The portfolio, once the search of the logs has ended. Each call goes on from the last.
async fn portfolio(world: &World) -> Value {
    for _ in 0..20 {
        let portfolio = world.look("data_get_portfolio", json!({})).await;
        let coverage = &portfolio["coverage"][0];
        let mut protocols = coverage["protocols"].as_array().unwrap().iter();
        if coverage["token_logs"]["complete"] == true
            && protocols.all(|it| it["logs"]["complete"] != false)
        {
            return portfolio;
        }
    }
    panic!("the search never ended");
}

fn holding(portfolio: &Value, token: Address) -> Option<&Value> {
    let mut tokens = portfolio["chains"][0]["tokens"].as_array().unwrap().iter();
    tokens.find(|held| held["token"]["address"] == token.to_string())
}

async fn buy_unlisted(world: &World) -> Address {
    let token = world.devnet.odd_token("UNLISTED");
    world.allow(AllowKind::Token, token).await;
    let swap = json!({ "token_in": "USDC", "token_out": token, "amount": "25" });
    world.write("uniswap_execute_swap", swap).await;
    token
}

async fn give(world: &World, quirk: &str) -> Address {
    let token = world.devnet.odd_token(quirk);
    world.devnet.admin().fund(token, &[world.address()], U256::from(7_000_000)).await.unwrap();
    token
}

#[tokio::test]
async fn a_token_that_was_bought_counts_even_when_it_is_disallowed_and_its_logs_are_gone() {
    let world = World::with_small_wallet().await;
    let token = buy_unlisted(&world).await;
    let found = portfolio(&world).await;
    assert_near(&holding(&found, token).unwrap()["usd"], 25.0, 0.02);
    assert_eq!(found["coverage"][0]["complete"], true, "{found:#}");

    world.owner().disallow(AllowKind::Token, token.into(), None).await.unwrap();
    world.proxy.rule(|request| match &*request.method {
        "eth_getLogs" => Verdict::Error(-32601, "no such method".into()),
        _ => Verdict::Forward,
    });
    let found = world.another(|_| {}).call("data_get_portfolio", json!({})).await.unwrap();
    assert_eq!(raw(&holding(&found, token).unwrap()["amount"]), world.balance(token).await);
    assert_eq!(found["coverage"][0]["complete"], false);

    // What the owner's agent has bought is not for outsiders to learn from the store.
    let (outsider, account) =
        (world.context().for_wallet(None), json!({ "account": world.address() }));
    let found = bardo_tools_testkit::call(&outsider, "data_get_portfolio", account).await.unwrap();
    assert_eq!(holding(&found, token), None);
}

#[tokio::test]
async fn a_stranger_s_token_is_named_until_the_owner_allows_it() {
    let world = World::with_small_wallet().await;
    let token = give(&world, "UNLISTED").await;
    let found = portfolio(&world).await;
    let coverage = &found["coverage"][0];
    assert_eq!(
        json!([coverage["other_tokens"], coverage["complete"]]),
        json!([[token.to_string()], false])
    );
    assert_eq!(holding(&found, token), None);

    world.allow(AllowKind::Token, token).await;
    let found = portfolio(&world).await;
    assert_eq!(raw(&holding(&found, token).unwrap()["amount"]), U256::from(7_000_000));
    assert_eq!(found["coverage"][0]["complete"], true, "{found:#}");
}

#[tokio::test]
async fn the_tokens_that_stand_for_positions_are_neither_counted_twice_nor_missed() {
    let world = World::with(&[Protocol::Aave, Protocol::Erc4626], |_, _| {}).await;
    world.write("aave_supply", json!({ "token": "WETH", "amount": "1" })).await;
    world.write("aave_borrow", json!({ "token": "USDC", "amount": "100" })).await;
    world.write("vault_deposit", json!({ "vault": "usdc_vault", "amount": "100" })).await;
    let found = portfolio(&world).await;
    assert_eq!(holding(&found, world.devnet.contract("usdc_vault")), None);
    assert_eq!(found["coverage"][0]["complete"], true, "{found:#}");
}

#[tokio::test]
async fn a_sweep_moves_what_was_bought_and_names_what_it_may_not_move() {
    let world = World::with_small_wallet().await;
    let (token, stranger) = (buy_unlisted(&world).await, give(&world, "BYTES32").await);
    let (held, sweep) = (world.balance(token).await, json!({ "recipient": HEIR }));
    world.allow(AllowKind::Recipient, HEIR).await;
    portfolio(&world).await;

    world.owner().disallow(AllowKind::Token, token.into(), None).await.unwrap();
    let preview = world.preview("wallet_migrate", sweep.clone()).await.unwrap();
    assert_has!(preview["details"]["cannot_move"], format!("allow token {token}"), stranger);

    world.allow(AllowKind::Token, token).await;
    assert_has!(world.write("wallet_migrate", sweep).await["summary"], stranger);
    assert_eq!(world.devnet.admin().balance(token, HEIR).await.unwrap(), held);
}
