//! What all outsiders share.

use std::time::Instant;

use bardo_tools::prelude::Address;
use bardo_tools_testkit::{Proxy, assert_has, devnet, until};
use serde_json::json;

use super::serve;
use super::siwe::{Account, ENABLED, invitation, redeem};
use crate::client::result;

#[tokio::test(flavor = "multi_thread")]
async fn outsiders_share_one_budget_of_rpc_requests_and_the_owner_keeps_working() {
    const SPENT: &str = "CAP_OUTSIDER_BUDGET";
    let (devnet, friend) = (devnet().await, Account::random());
    let node = Proxy::start(devnet.rpc_url()).await;
    let config = format!("[outsiders]\nrpc_rate = 1\n{ENABLED}grants.{} = 'read'", friend.address);
    let (server, began_at) = (serve(&devnet, node.url(), &config), Instant::now());
    let owner = &server.client;
    let strangers =
        [Account::random().session(owner).await, Account::random().session(owner).await];

    // Each call reads a new address, and fails after it has asked the node.
    let (mut calls, other) = (0, devnet.account(5).address);
    until(async || {
        calls += 1;
        let token = Address::from(rand::random::<[u8; 20]>());
        let read = json!({ "tool": "data_get_balance", "arguments": { "token": token, "account": other } });
        (strangers[calls % 2].failure("query_state", read).await == SPENT).then_some(())
    })
    .await;
    // The burst is ten, and the last call that was let in may overdraw it.
    let (requests, allowed) = (node.requests().len(), 15 + began_at.elapsed().as_secs());
    assert!(requests > 0 && (calls + requests) as u64 <= allowed, "{calls} and {requests}");

    let newcomer =
        async || redeem(owner, &Account::random().sign_in(&invitation(owner).await)).await;
    assert_has!(until(async || Some(newcomer().await).filter(|r| r.0 == 429)).await.1, SPENT);
    for insider in [owner, &friend.session(owner).await] {
        result(&insider.call("data_get_balance", json!({ "token": "USDC" })).await);
    }
}

#[tokio::test]
async fn an_outsider_has_no_wallet_and_leaves_nothing_in_the_owners_records() {
    let devnet = devnet().await;
    let server = serve(&devnet, devnet.rpc_url(), ENABLED);
    let stranger = Account::random().session(&server.client).await;
    let balance = stranger.failure("data_get_balance", json!({ "token": "ETH" })).await;
    assert_eq!(balance, "WALLET_NOT_CONFIGURED");

    let wrap = |amount| {
        let from = devnet.account(5).address;
        json!({ "tool": "uniswap_wrap_native", "arguments": { "amount": amount }, "from": from })
    };
    let preview = stranger.call("preview_action", wrap("1")).await;
    assert!(result(&preview)["action_id"].is_null() && result(&preview)["transactions"].is_array());
    assert_ne!(stranger.failure("preview_action", wrap("99999999999")).await, "");
    assert_ne!(stranger.failure("uniswap_wrap_native", json!({ "amount": "1" })).await, "");
    let log = server.client.call("safety_get_audit_log", json!({})).await;
    assert_eq!(result(&log)["entries"], json!([]));
}
