//! What a receipt is taken to mean.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_testkit::{Verdict, assert_has};

use super::fixtures::*;
use crate::support::{World, change};

const RECEIPT: &str = "eth_getTransactionReceipt";

sol! {
    function setFrozen(bool frozen) external;
}

#[tokio::test]
async fn a_step_that_reverts_ends_the_plan_and_the_report_says_what_landed() {
    let world = World::hasty().await;
    let mut plan = world.plan().await;
    let [dai, usdc, usdt] = ["DAI", "USDC", "USDT"].map(|symbol| world.devnet.token(symbol));
    for token in [dai, usdc, usdt] {
        let amount = U256::from(1_000_000);
        plan = plan
            .step(transfer(token, FRIEND, amount))
            .spends(token, amount)
            .pays(FRIEND, token, amount);
    }
    world.intercept_after(1);
    let action = world.begin(WRITE, scripted(&plan)).await;
    world.offer(1).await;
    world.pause_usdc().await;
    world.deliver(1).await;

    let report = world.ends(&action, "reverted").await;
    assert_eq!((hashes(&report).len(), world.nonce().await), (2, 2));
    assert_eq!([dai, usdc, usdt].map(|token| change(&report["actual"], token)), [-1_000_000, 0, 0]);
    assert!(report["actual"]["gas_used"].as_u64().unwrap() > 42_000);
    assert_has!(report["error"]["message"], "the rest is still in the wallet");
    assert_eq!(world.commit(&action).await.unwrap()["error"]["retryable"], false);
}

#[tokio::test]
async fn a_token_that_returns_false_is_a_failure() {
    let world = World::hasty().await;
    let (admin, token) = (world.devnet.admin(), world.devnet.odd_token("RETURNS_FALSE"));
    admin.fund(token, &[world.address()], U256::from(10_u64.pow(19))).await.unwrap();
    world.allow(AllowKind::Token, token).await;
    let owner = world.owner().caller(&[bardo_tools::Rule::ReferencePrice]);
    let send = async |amount: u8| {
        let call = bardo_tools::Call::new(TRANSFER, and(pay(amount), "token", json!(token)));
        world.invoke(&owner, call).await?.to_value()
    };
    world.intercept_after(0);
    let action = send(5).await.unwrap();
    admin.execute(token, setFrozenCall { frozen: true }).await.unwrap();
    world.deliver(0).await;

    assert_has!(world.ends(&action, "reverted").await["error"]["message"], "No funds moved");
    assert_eq!(send(6).await.unwrap_err().outside_text(), Some("returned false"));
}

#[tokio::test]
async fn a_receipt_that_lacks_its_logs_is_confirmed_but_unverified() {
    let world = World::friendly(|_| {}).await;
    world.proxy.rule(|request| match &*request.method {
        RECEIPT => Verdict::Rewrite(Box::new(|receipt| {
            receipt.get_mut("logs").into_iter().for_each(|logs| *logs = json!([]));
        })),
        _ => Verdict::Forward,
    });
    let result = world.write(TRANSFER, pay(30)).await;
    assert_eq!((&result["actual"]["verified"], &result["error"]), (&json!(false), &Value::Null));
    assert_eq!(world.used("max_value_per_day").await, 30.0);
}

#[tokio::test]
async fn a_receipt_that_is_late_does_not_make_a_transaction_replaced() {
    let world = World::friendly(|settings| settings.tools.commit_wait_seconds = 6).await;
    world.proxy.rule(|request| match &*request.method {
        RECEIPT => Verdict::Result(Value::Null),
        _ => Verdict::Forward,
    });
    let payment = world.begin(TRANSFER, pay(30)).await;
    world.proxy.heal();
    world.ends(&payment, "confirmed").await;
}

#[tokio::test]
async fn a_transaction_that_the_node_denied_is_put_right_when_its_receipt_turns_up() {
    let world = World::hasty().await;
    let deny = || {
        world.proxy.rule(|request| match &*request.method {
            RECEIPT | "eth_getTransactionByHash" => Verdict::Result(Value::Null),
            _ => Verdict::Forward,
        });
    };
    deny();
    let payment = world.begin(TRANSFER, pay(30)).await;
    assert_has!(world.ends(&payment, "replaced").await["error"]["message"], "check the balances");
    world.proxy.heal();
    assert_eq!(
        change(&world.ends(&payment, "confirmed").await["actual"], world.usdc()),
        -30_000_000
    );
    assert_eq!(world.signatures(), 1);
}

#[tokio::test]
async fn an_action_is_pending_until_it_has_its_confirmations() {
    let world = World::friendly(|settings| {
        settings.tools.commit_wait_seconds = 0;
        settings.chain_mut("devnet").confirmations = Some(3);
    })
    .await;
    let payment = world.begin(TRANSFER, pay(30)).await;
    until(async || world.paid().await == usdc(30)).await;
    for _ in 0..2 {
        assert_eq!(world.status(&payment).await["status"], "pending");
        world.devnet.admin().mine(1).await.unwrap();
    }
    world.ends(&payment, "confirmed").await;
}

#[tokio::test]
async fn waiting_within_one_block_asks_only_for_the_head() {
    let world = World::hasty().await;
    world.intercept_after(0);
    let payment = world.begin(TRANSFER, pay(30)).await;
    for _ in 0..20 {
        assert_eq!(world.status(&payment).await["status"], "pending");
    }
    // Storing a broadcast changes the lane, which is then looked at once more.
    assert!(world.proxy.count(RECEIPT) <= world.proxy.count(BROADCAST));
}
