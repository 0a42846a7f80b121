//! A payment buys one answer and is charged once, whatever fails.

use bardo_tools::prelude::{B256, U256};
use bardo_tools::runtime::clock;
use bardo_tools_testkit::{Postgres, Verdict, until};
use futures_util::future::join_all;
use serde_json::json;

use super::go_between::Conduct;
use super::wallet::{TransferWithAuthorization, Wallet, nonce_of};
use super::{Order, QUOTE, QUOTE_PRICE, Reply, Shop, quote, replica, send, swap_of};
use crate::client::{call, error};

/// For tests that wait out the facilitator or the chain.
const IMPATIENT: &str = "timeout_seconds = 3";

impl Shop {
    /// Pays until the facilitator has been asked to settle, since an impatient server on a busy
    /// machine may give up on the verification.
    async fn pay_up_to_settlement(&self, order: &Order) -> Reply {
        let before = self.facilitator.settlements().len();
        let was_asked = |_: &Reply| self.facilitator.settlements().len() > before;
        until(async || Some(self.pay(order).await).filter(was_asked)).await
    }

    async fn until_nothing_is_unsettled(&self) {
        until(async || (self.sales().await["unsettled"] == 0).then_some(())).await;
    }
}

async fn twenty_at_once_on_two_replicas_and_after_a_restart(top: &str) {
    let mut shop = Shop::with(top, "timeout_seconds = 120").await;
    let (second, order) = (replica(&shop.home), shop.order(quote()).await);
    let replicas = [&shop.server.client, &second.client];
    let replies = join_all((0..20).map(|n| replicas[n % 2].buy(&order))).await;
    let first = &replies[0];
    for reply in &replies {
        assert_eq!((reply.answer(), &reply.receipt), (first.answer(), &first.receipt));
    }
    assert_eq!(shop.runs(QUOTE).await + second.client.runs(QUOTE).await, 1);

    // The answer names its block, so a second run would show.
    shop.devnet.admin().mine(1).await.unwrap();
    shop.restart();
    let again = shop.buy(&Order { message: quote(), ..order.clone() }).await;
    assert_eq!((again.answer(), &again.receipt), (first.answer(), &first.receipt));
    let other = Order { message: call(QUOTE, swap_of("2")), ..order };
    assert_eq!(shop.buy(&other).await.refusal(), "DUPLICATE_NONCE");
    assert_eq!((shop.runs(QUOTE).await, shop.facilitator.settlements().len()), (0, 1));
    shop.assert_income(QUOTE_PRICE).await;

    // One that arrives after its payer has gone is found by the upkeep.
    shop.facilitator.now(Conduct::Refuses("unexpected_settle_error"));
    let late = shop.order(quote()).await;
    assert_eq!(shop.buy(&late).await.refusal(), "SETTLEMENT_FAILED");
    shop.facilitator.settle(&late.payment).await;
    shop.until_nothing_is_unsettled().await;
    shop.assert_income(2 * QUOTE_PRICE).await;
    assert!(shop.buy(&late).await.answer()["amount_out"].is_object());
}

#[tokio::test(flavor = "multi_thread")]
async fn one_authorisation_is_one_run_and_one_settlement_on_sqlite() {
    twenty_at_once_on_two_replicas_and_after_a_restart("").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn one_authorisation_is_one_run_and_one_settlement_on_postgres() {
    let postgres = Postgres::start();
    let top = format!("database_url = '{}'", postgres.url());
    twenty_at_once_on_two_replicas_and_after_a_restart(&top).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_chain_shows_of_a_payment_fetches_no_answer() {
    let shop = Shop::open().await;
    let mut order = shop.order(quote()).await;
    let ticket = order.payment["accepted"]["extra"]["ticket"].as_str().unwrap().to_owned();
    shop.buy(&order).await.answer();
    assert!(!shop.facilitator.settlements()[0].to_string().contains(&ticket));
    let mut copy = shop.order(quote()).await;
    copy.payment["payload"] = order.payment["payload"].take();
    assert_eq!(shop.buy(&copy).await.refusal(), "DUPLICATE_NONCE");

    // Without a ticket, as in version 1, the message's id is the secret.
    let mut order = shop.order(quote()).await;
    order.payment["accepted"]["extra"].take();
    assert_eq!(shop.buy(&order).await.answer(), shop.buy(&order).await.answer());
    assert_eq!(shop.buy(&Order { message: quote(), ..order }).await.refusal(), "DUPLICATE_NONCE");

    // Nor does a transfer that this server never asked for buy anything.
    let elsewhere = shop.order(quote()).await;
    shop.facilitator.settle(&elsewhere.payment).await;
    assert!(["DUPLICATE_NONCE", "REFUSED"].contains(&shop.buy(&elsewhere).await.refusal()));
    assert_eq!(shop.runs(QUOTE).await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_facilitator_that_settles_and_hangs_leaves_it_pending_and_charged_once() {
    let mut shop = Shop::with("", IMPATIENT).await;
    shop.facilitator.now(Conduct::SettlesAndHangs);
    shop.devnet.admin().command("evm_setAutomine", [false]).await.unwrap();
    let order = shop.order(quote()).await;
    assert!(shop.pay_up_to_settlement(&order).await.is_pending());
    shop.assert_income(0).await;

    // A refusal of the second attempt says nothing about the first.
    shop.facilitator.now(Conduct::Refuses("invalid_transaction_state"));
    assert!(shop.pay_up_to_settlement(&order).await.is_pending());

    shop.restart();
    shop.devnet.admin().mine(1).await.unwrap();
    assert!(shop.buy(&order).await.answer()["amount_out"].is_object());
    assert_eq!(shop.runs(QUOTE).await, 0);
    shop.assert_income(QUOTE_PRICE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_whose_logs_lag_only_delays_the_answer() {
    let shop = Shop::with("", IMPATIENT).await;
    shop.node.rule(|request| match &*request.method {
        "eth_getLogs" => Verdict::Result(json!([])),
        _ => Verdict::Forward,
    });
    let order = shop.order(quote()).await;
    assert!(shop.pay_up_to_settlement(&order).await.is_pending());
    shop.node.heal();
    shop.buy(&order).await.answer();
    shop.assert_income(QUOTE_PRICE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_dies_while_settling_loses_neither_payment_nor_answer() {
    let mut shop = Shop::open().await;
    shop.facilitator.now(Conduct::SettlesAndHangs);
    let mut order = shop.order(quote()).await;
    order.message["metadata"] = json!({ "x402.payment.payload": order.payment });
    let at_once =
        json!({ "message": order.message, "configuration": { "returnImmediately": true } });
    let id = send(shop.anonymously("SendMessage", at_once)).await.task()["id"].clone();
    until(async || shop.facilitator.settlements().pop()).await;
    let cancel = send(shop.anonymously("CancelTask", json!({ "id": id }))).await;
    assert_eq!(cancel.body["error"]["code"], -32002);

    shop.restart();
    shop.facilitator.now(Conduct::Honest);
    assert!(shop.buy(&order).await.answer()["amount_out"].is_object());
    assert_eq!(shop.runs(QUOTE).await, 0);
    shop.assert_income(QUOTE_PRICE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_transfer_itself_releases_an_answer() {
    let shop = Shop::with("", IMPATIENT).await;
    let [cancelled, diverted, expired] =
        [shop.order(quote()).await, shop.order(quote()).await, shop.order(quote()).await];
    shop.facilitator.now(Conduct::ClaimsSuccess);
    assert!(shop.pay_up_to_settlement(&cancelled).await.is_pending());
    shop.facilitator.now(Conduct::Refuses("settlement_pending"));
    assert!(shop.pay_up_to_settlement(&diverted).await.is_pending());
    shop.facilitator.now(Conduct::Refuses("insufficient_funds"));
    let refused = shop.pay_up_to_settlement(&expired).await;
    assert!(refused.is_pending() || refused.refusal() == "SETTLEMENT_FAILED");
    assert_eq!(shop.sales().await["unsettled"], 3);

    shop.payer.cancel(&shop.devnet, &cancelled.payment).await;
    let mut pittance = diverted.payment["accepted"].clone();
    pittance["amount"] = "1".into();
    let same_nonce = shop.payer.pay(&pittance, |it| it.nonce = nonce_of(&diverted.payment));
    shop.facilitator.settle(&same_nonce).await;
    shop.devnet.admin().advance_time(7200).await.unwrap();
    shop.until_nothing_is_unsettled().await;
    for order in [cancelled, diverted, expired] {
        until(async || (shop.pay(&order).await.status == 402).then_some(())).await;
    }
    assert_eq!(shop.sales().await["calls"], 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_that_fails_costs_nothing_and_leaves_its_payment_good() {
    let shop = Shop::open().await;
    let order = shop.order(call(QUOTE, swap_of("-1"))).await;
    let failed = shop.buy(&order).await;
    assert_eq!(error(failed.task())["code"], "VALIDATION_INVALID_ARGUMENT");
    assert!(failed.receipt.is_null() && shop.facilitator.settlements().is_empty());
    shop.assert_income(0).await;
    shop.buy(&Order { message: quote(), ..order }).await.answer();
    shop.assert_income(QUOTE_PRICE).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_payment_is_refused_with_its_cause_and_runs_nothing() {
    let shop = Shop::open().await;
    let offer = &send(shop.unpaid(&quote())).await.offer();
    let signed = |edit: fn(&mut TransferWithAuthorization)| shop.payer.pay(offer, edit);
    let penniless = Wallet::of(B256::repeat_byte(7));
    let mut on_base = offer.clone();
    on_base["network"] = "eip155:8453".into();
    for (payment, cause) in [
        (signed(|it| it.value -= U256::ONE), "INVALID_AMOUNT"),
        (signed(|it| it.to = it.from), "INVALID_RECIPIENT"),
        (signed(|it| it.validBefore = U256::from(clock::now())), "EXPIRED_PAYMENT"),
        (signed(|it| it.validBefore = U256::MAX), "EXPIRED_PAYMENT"),
        (signed(|it| it.validAfter = it.validBefore - U256::ONE), "REFUSED"),
        (shop.payer.pay(&on_base, |_| {}), "NETWORK_MISMATCH"),
        (penniless.pay(offer, |it| it.from = shop.payer.address()), "INVALID_SIGNATURE"),
        (penniless.pay(offer, |_| {}), "INSUFFICIENT_FUNDS"),
        (json!({ "accepted": offer, "payload": { "permit2Authorization": {} } }), "MALFORMED"),
        (json!("nonsense"), "MALFORMED"),
    ] {
        assert_eq!(shop.buy(&Order { message: quote(), payment }).await.refusal(), cause);
    }
    assert_eq!((shop.runs(QUOTE).await, shop.facilitator.settlements().len()), (0, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_store_sells_nothing_more_but_gives_what_it_sold() {
    let shop = Shop::with("", "timeout_seconds = 120\nstored_bytes = 100").await;
    let (first, second) = (shop.order(quote()).await, shop.order(quote()).await);
    let bought = shop.buy(&first).await;
    assert_eq!(error(shop.buy(&second).await.task())["code"], "CAP_OUTSIDER_BUDGET");
    assert_eq!(shop.buy(&first).await.answer(), bought.answer());
    shop.assert_income(QUOTE_PRICE).await;
}
