//! What a credential opened ends when the credential does.

use std::sync::Arc;
use std::time::Duration;

use bardo_tools::keys::{Keys, Tier};
use bardo_tools::runtime::store::sqlx;
use bardo_tools::runtime::{Store, clock};
use bardo_tools_testkit::{assert_has, until};
use reqwest::Response;
use serde_json::{Value, json};

use super::issuer::Issuer;
use crate::client::{Client, answer, call, envelope, error, result, state};
use crate::fixture::Fixture;
use crate::push::Receiver;

const STREAM: &str = "test_slow_stream";
/// How long after `exp` a token still passes, for the difference between two clocks.
const LEEWAY: u64 = 30;

fn store_of(server: &Fixture) -> Arc<Store> {
    Arc::new(Store::new(None, Some(server.home.path())).unwrap())
}

async fn with_new_key(server: &Fixture, name: &str) -> (Keys, Client) {
    let keys = Keys::new(store_of(server));
    let holder = server.holding_key(&keys.create(name, Tier::Write).await.unwrap());
    (keys, holder)
}

fn subscription() -> Value {
    json!({ "message": call(STREAM, json!({})) })
}

fn poll(subscribed: &Value, wait_seconds: u16) -> Value {
    let id = &result(subscribed)["subscription_id"];
    json!({ "subscription_id": id, "cursor": 0, "wait_seconds": wait_seconds })
}

/// The error with which the server ends a stream.
async fn last_error(stream: Response) -> Value {
    let text = stream.text().await.unwrap();
    let last = text.lines().rev().find_map(|line| line.strip_prefix("data: ")).unwrap();
    last.parse::<Value>().unwrap()["error"].take()
}

#[tokio::test]
async fn every_kind_of_stream_ends_with_its_key_and_no_other_does() {
    let server = Fixture::start("").await;
    let (keys, holder) = with_new_key(&server, "gone").await;
    let (_, other) = with_new_key(&server, "kept").await;
    let mut kept = other.open("SendStreamingMessage", subscription()).await;

    let data = json!({ "tool": STREAM });
    let older = |tag: &str| json!({ "messageId": tag, "role": "user", "parts": [{ tag: "data", "data": data }] });
    let asking = holder.say("hello", &Value::Null).await["id"].take();
    let writing = holder.begin(call("test_slow_write", json!({}))).await;
    let mut streams = Vec::new();
    for (method, params) in [
        ("SendStreamingMessage", subscription()),
        ("message/stream", json!({ "message": older("kind") })),
        ("tasks/sendSubscribe", json!({ "id": "feed", "message": older("type") })),
        ("SubscribeToTask", json!({ "id": asking })),
        ("tasks/resubscribe", json!({ "id": writing })),
    ] {
        streams.push(holder.open(method, params).await);
    }
    server.turnstile.until_waiting(5).await;

    keys.revoke("gone").await.unwrap();
    for stream in streams {
        let error = last_error(stream).await;
        assert_has!(error, "-32600", "AUTH_INVALID_CREDENTIAL", "revoked");
    }
    // The write goes on, and so does the other key's stream.
    server.turnstile.until_waiting(2).await;
    (0..2).for_each(|_| server.turnstile.let_one_through());
    let mut text = String::new();
    while !text.contains("artifactUpdate") {
        text += str::from_utf8(&kept.chunk().await.unwrap().expect("it is open")).unwrap();
    }
}

#[tokio::test]
async fn a_stream_ends_with_its_secrets_grace_period_and_its_task_is_canceled() {
    let server = Fixture::start("").await;
    let (keys, old) = with_new_key(&server, "desk").await;
    let stream = old.open("SendStreamingMessage", subscription()).await;
    let new = server.holding_key(&keys.rotate("desk", Duration::from_secs(1)).await.unwrap());

    assert_has!(last_error(stream).await, "replaced");
    let id = new.ok("ListTasks", json!({})).await["tasks"][0]["id"].take();
    assert_eq!(state(&new.settled(&id).await), "TASK_STATE_CANCELED");
}

#[tokio::test]
async fn a_stream_ends_when_its_key_cannot_be_checked() {
    let server = Fixture::start("").await;
    let (_, holder) = with_new_key(&server, "desk").await;
    let stream = holder.open("SendStreamingMessage", subscription()).await;

    let damage = sqlx::query("ALTER TABLE api_key_hashes RENAME TO lost");
    damage.execute(store_of(&server).pool().await.unwrap()).await.unwrap();
    assert_has!(last_error(stream).await, "-32603", "AUTH_UNAVAILABLE");
}

#[tokio::test]
async fn a_stream_ends_when_its_token_expires() {
    let issuer = Issuer::start().await;
    let server = Fixture::start(&issuer.config()).await;
    // A token that expires before a slow machine has used it is followed by a longer one.
    let mut seconds = 1;
    let stream = until(async || {
        seconds *= 2;
        let mut claims = issuer.claims(&server.url, "streaming:read");
        claims["exp"] = json!((clock::now() + seconds - LEEWAY) as f64 + 0.25);
        let request = server.holding(&issuer.sign(&claims)).post();
        let response = request.json(&envelope("SendStreamingMessage", subscription())).send();
        Some(response.await.unwrap()).filter(|response| response.status() == 200)
    });
    assert_has!(last_error(stream.await).await, "AUTH_INVALID_CREDENTIAL", "expired");
}

#[tokio::test]
async fn a_waiting_poll_ends_with_its_key_over_a2a_and_mcp() {
    let server = Fixture::start("").await;
    let (keys, holder) = with_new_key(&server, "gone").await;
    let subscribe = async || poll(&holder.call(STREAM, json!({})).await, 60);
    let (first, second) = (subscribe().await, subscribe().await);
    let revoking = async {
        server.turnstile.until_waiting(2).await;
        keys.revoke("gone").await.unwrap();
    };
    let (over_a2a, (_, over_mcp), ()) = tokio::join!(
        holder.call("stream_poll", first),
        answer(holder.mcp_tool("stream_poll", second)),
        revoking,
    );
    let ended = json!({ "updates": [], "cursor": 0, "ended": true });
    assert_eq!([result(&over_a2a), &over_mcp["result"]["structuredContent"]], [&ended; 2]);
    server.turnstile.until_waiting(0).await;
}

#[tokio::test]
async fn a_polled_subscription_lasts_as_long_as_the_secret_that_last_polled_it() {
    let server = Fixture::start("").await;
    let (keys, old) = with_new_key(&server, "desk").await;
    let new = server.holding_key(&keys.rotate("desk", Duration::from_hours(1)).await.unwrap());
    let subscribe = async || poll(&old.call(STREAM, json!({})).await, 0);
    let (taken_over, left) = (subscribe().await, subscribe().await);
    result(&new.call("stream_poll", taken_over.clone()).await);
    result(&old.call("stream_poll", left.clone()).await);
    server.turnstile.until_waiting(2).await;

    let end_grace = sqlx::query("UPDATE api_key_hashes SET expires_at = 1 WHERE expires_at > 0");
    end_grace.execute(store_of(&server).pool().await.unwrap()).await.unwrap();
    server.turnstile.until_waiting(1).await;
    result(&new.call("stream_poll", taken_over).await);
    let unknown = new.call("stream_poll", left).await;
    assert_eq!(error(&unknown)["code"], "VALIDATION_UNKNOWN_SUBSCRIPTION");
}

#[tokio::test]
async fn a_webhook_of_a_revoked_key_is_not_called() {
    let mut receiver = Receiver::start().await;
    let mut server = Fixture::start(&receiver.trusted()).await;
    let (keys, revoked) = with_new_key(&server, "gone").await;
    let (_, other) = with_new_key(&server, "kept").await;
    for (holder, status) in [(&revoked, 201), (&other, 200)] {
        let url = format!("{}/{status}", receiver.origin);
        for tool in ["test_slow_read", "test_slow_write"] {
            let configuration =
                json!({ "returnImmediately": true, "taskPushNotificationConfig": { "url": url } });
            let params =
                json!({ "message": call(tool, json!({})), "configuration": configuration });
            let id = holder.ok("SendMessage", params).await["task"]["id"].take();
            holder
                .ok("CreateTaskPushNotificationConfig", json!({ "taskId": id, "url": url }))
                .await;
        }
    }
    keys.revoke("gone").await.unwrap();
    revoked.until_status(401).await;

    (0..4).for_each(|_| server.turnstile.let_one_through());
    // A shutdown waits for every task and its notifications.
    server.begin_to_stop();
    until(async || server.has_stopped().then_some(())).await;
    assert_eq!(receiver.statuses(), [200; 4]);
}
