//! Subscriptions as server-sent events, and by polling.

use bardo_tools_testkit::{Devnet, devnet};
use reqwest::Response;
use serde_json::{Value, json};

use crate::client::{call, error, events, message, result, state};
use crate::fixture::Fixture;

const FEED: &str = "stream_price_feed";

async fn start() -> (Devnet, Fixture) {
    let devnet = devnet().await;
    // The fixture says this itself.
    let config = devnet.config_toml(devnet.rpc_url()).replace("public_endpoints = false", "");
    let server = Fixture::start(&config).await;
    (devnet, server)
}

/// A stream that is read an event at a time.
struct Events(Response, String);

impl Events {
    async fn open(server: &Fixture, method: &str, params: Value) -> Self {
        Self(server.open(method, params).await, String::new())
    }

    async fn of_weth(server: &Fixture) -> (Self, Value) {
        let params = json!({ "message": call(FEED, json!({ "token": "WETH" })) });
        let mut events = Self::open(server, "SendStreamingMessage", params).await;
        let task = events.next().await.unwrap()["task"].take();
        assert_eq!(state(&task), "TASK_STATE_WORKING");
        assert_eq!(events.next().await.unwrap()["artifactUpdate"]["taskId"], task["id"]);
        (events, task["id"].clone())
    }

    async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some(end) = self.1.find('\n') {
                let line: String = self.1.drain(..=end).collect();
                if let Some(data) = line.strip_prefix("data: ") {
                    return Some(data.parse::<Value>().unwrap()["result"].take());
                }
            }
            self.1 += str::from_utf8(&self.0.chunk().await.unwrap()?).unwrap();
        }
    }
}

#[tokio::test]
async fn each_dialect_streams_events_until_the_task_is_canceled() {
    let (devnet, server) = start().await;
    let data = json!({ "tool": FEED, "arguments": { "token": "WETH" } });
    let older = |tag: &str| json!({ "messageId": tag, "role": "user", "parts": [{ tag: "data", "data": data }] });
    let dialects = [
        ("SendStreamingMessage", json!({ "message": message(json!({ "data": data })) })),
        (
            "SendStreamingMessage",
            json!({ "message": message(json!({ "text": data.to_string() })) }),
        ),
        ("message/stream", json!({ "message": older("kind") })),
        ("tasks/sendSubscribe", json!({ "id": "feed", "message": older("type") })),
    ];
    // A2A 1.0 wraps each result in an object that names its kind.
    let bare = |mut event: Value| match event.as_object_mut().unwrap() {
        fields if fields.len() == 1 => fields.values_mut().next().unwrap().take(),
        _ => event,
    };
    for (usd, (method, params)) in (1000..).step_by(100).zip(dialects) {
        let mut events = Events::open(&server, method, params).await;
        let id = bare(events.next().await.unwrap())["id"].take();
        events.next().await.unwrap();
        devnet.admin().set_feed_prices(&[("WETH", f64::from(usd))]).await.unwrap();
        let artifact = bare(events.next().await.unwrap())["artifact"].take();
        assert_eq!(artifact["name"], FEED);
        assert_eq!(artifact["parts"][0]["data"]["data"]["usd"], usd.to_string(), "{method}");

        server.ok("CancelTask", json!({ "id": id })).await;
        let last = bare(events.next().await.unwrap());
        assert!(state(&last).to_lowercase().ends_with("canceled"), "{last}");
        assert_eq!(events.next().await, None);
    }
}

#[tokio::test]
async fn a_stream_ends_with_its_connection_and_with_the_server() {
    let (_devnet, mut server) = start().await;
    let (events, id) = Events::of_weth(&server).await;
    drop(events);
    assert_eq!(state(&server.settled(&id).await), "TASK_STATE_CANCELED");

    let (mut events, _) = Events::of_weth(&server).await;
    server.begin_to_stop();
    let last = events.next().await.unwrap();
    assert_eq!(error(&last["statusUpdate"])["code"], "EXECUTION_SERVER_STOPPING");
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn a_plain_send_subscribes_for_polling_and_bad_arguments_reject_a_stream() {
    let (_devnet, server) = start().await;
    let subscribed = server.call(FEED, json!({ "token": "WETH" })).await;
    let poll = json!({ "subscription_id": result(&subscribed)["subscription_id"], "cursor": 0 });
    let page = server.call("stream_poll", poll).await;
    assert_eq!(result(&page)["updates"][0]["data"]["token"]["symbol"], "WETH");

    let params = json!({ "message": call(FEED, json!({ "token": "WETHH" })) });
    let all = events(server.open("SendStreamingMessage", params).await).await;
    let last = all.last().unwrap().as_object().unwrap().values().next().unwrap();
    assert_eq!(error(last)["code"], "VALIDATION_UNKNOWN_TOKEN");
}
