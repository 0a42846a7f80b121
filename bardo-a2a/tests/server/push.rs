//! Push notifications, to receivers of the test's own.

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use bardo_tools_testkit::until;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::client::{call, result, state};
use crate::fixture::Fixture;

/// Answers a post to `/<status>` with that status, and with a redirect to `/200`.
pub(crate) struct Receiver {
    pub(crate) origin: String,
    posts: mpsc::UnboundedReceiver<(u16, HeaderMap, Value)>,
}

impl Receiver {
    pub(crate) async fn start() -> Self {
        let (sender, posts) = mpsc::unbounded_channel();
        let record = move |Path(status): Path<u16>, headers: HeaderMap, Json(body): Json<Value>| {
            sender.send((status, headers, body)).ok();
            async move { (StatusCode::from_u16(status).unwrap(), [("location", "/200")]) }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(
            axum::serve(listener, Router::new().route("/{status}", post(record))).into_future(),
        );
        Self { origin, posts }
    }

    /// The line of `[server]` that trusts it.
    pub(crate) fn trusted(&self) -> String {
        format!("[server]\nprivate_webhooks = ['{}']\n", self.origin)
    }

    /// The paths, which are statuses, that have been posted to and not yet read, in order of size.
    pub(crate) fn statuses(&mut self) -> Vec<u16> {
        let mut all: Vec<_> = std::iter::from_fn(|| Some(self.posts.try_recv().ok()?.0)).collect();
        all.sort_unstable();
        all
    }

    pub(crate) async fn next(&mut self) -> (u16, HeaderMap, Value) {
        until(async || self.posts.try_recv().ok()).await
    }
}

#[tokio::test]
async fn a_webhook_gets_the_task_in_its_dialect_with_its_credentials() {
    let mut receiver = Receiver::start().await;
    let (server, url) =
        (Fixture::start(&receiver.trusted()).await, format!("{}/200", receiver.origin));

    for tool in ["test_slow_read", "test_slow_write"] {
        let id = server.begin(call(tool, json!({}))).await;
        let authentication = json!({ "scheme": "Bearer", "credentials": "for-the-receiver" });
        for name in ["kept", "dropped"] {
            let config = json!({ "taskId": id, "id": name, "url": url, "token": name, "authentication": authentication });
            server.ok("CreateTaskPushNotificationConfig", config).await;
        }
        server
            .ok("DeleteTaskPushNotificationConfig", json!({ "taskId": id, "id": "dropped" }))
            .await;
        let shown = json!({ "taskId": id, "id": "kept", "url": url, "token": "kept", "authentication": { "scheme": "Bearer" } });
        assert_eq!(
            server.ok("ListTaskPushNotificationConfigs", json!({ "taskId": id })).await["configs"],
            json!([shown])
        );

        server.turnstile.let_one_through();
        let (_, headers, body) = receiver.next().await;
        assert_eq!(headers["authorization"], "Bearer for-the-receiver");
        assert_eq!(headers["x-a2a-notification-token"], "kept");
        assert_eq!(headers["content-type"], "application/a2a+json");
        assert_eq!((&body["task"]["id"], state(&body["task"])), (&id, "TASK_STATE_COMPLETED"));
    }

    let configuration = json!({ "pushNotificationConfig": { "url": url } });
    let message = call("test_echo", json!({ "value": { "n": 1 } }));
    server.ok("message/send", json!({ "message": message, "configuration": configuration })).await;
    let (_, _, body) = receiver.next().await;
    assert_eq!((&body["kind"], result(&body)), (&json!("task"), &json!({ "n": 1 })));
}

#[tokio::test]
async fn a_failure_is_retried_a_redirect_is_not_followed_and_a_private_url_is_refused() {
    let (mut receiver, mut stranger) = (Receiver::start().await, Receiver::start().await);
    let mut server = Fixture::start(&receiver.trusted()).await;
    let send = |url: String| {
        let configuration = json!({ "taskPushNotificationConfig": { "url": url } });
        json!({ "message": call("test_echo", json!({ "value": 1 })), "configuration": configuration })
    };
    for url in [stranger.origin.clone(), stranger.origin.replace("http:", "https:")] {
        assert_eq!(server.code("SendMessage", send(url + "/200")).await, -32602);
    }
    for status in [307, 503] {
        server.ok("SendMessage", send(format!("{}/{status}", receiver.origin))).await;
    }
    // A shutdown waits for every attempt.
    server.begin_to_stop();
    until(async || server.has_stopped().then_some(())).await;
    assert_eq!(receiver.statuses(), [307, 503, 503, 503]);
    assert!(stranger.posts.try_recv().is_err());
}

#[tokio::test]
async fn a_receiver_that_never_answers_is_cut_off_and_holds_up_no_task() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let server = Fixture::start(&format!("[server]\nprivate_webhooks = ['{origin}']\n")).await;
    let configuration = json!({ "taskPushNotificationConfig": { "url": origin } });
    let message = call("test_echo", json!({ "value": 1 }));
    let params = json!({ "message": message, "configuration": configuration });
    assert_eq!(state(&server.ok("SendMessage", params).await["task"]), "TASK_STATE_COMPLETED");

    // This ends only when the server hangs up.
    let (mut connection, _) = listener.accept().await.unwrap();
    let mut posted = String::new();
    connection.read_to_string(&mut posted).await.unwrap();
    assert!(posted.contains("TASK_STATE_COMPLETED"), "{posted}");
}
