//! Every envelope that the server reads, spoilt in one place at a time.

use std::time::Duration;

use bardo_tools_testkit::memory;
use bardo_tools_testkit::mutants::{mutants, unclear};
use bardo_tools_testkit::{Devnet, devnet};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::auth::siwe::{Account, invitation};
use crate::auth::{NO_RATES, TOKEN};
use crate::client::{call, envelope};
use crate::process::Process;

const MOST_MIB: f64 = 256.0;
const TOOL: &str = "data_get_chains";

/// Sends `good` spoilt as JSON and as bytes, and fails unless every answer is prompt and clear.
pub(crate) async fn assert_survives(
    server: &Process,
    good: &Value,
    send: impl Fn(Vec<u8>) -> RequestBuilder,
) {
    let text = good.to_string().into_bytes();
    let cut = (0..text.len()).step_by(17).map(|end| ("cut short".to_owned(), text[..end].to_vec()));
    let garbled = [
        b"[".repeat(20_000),
        b"{\"a\":".repeat(5_000),
        [&text[..9], b"\xff\x00", &text[9..]].concat(),
    ];
    let spoilt =
        mutants(good).into_iter().map(|(place, value)| (place, value.to_string().into_bytes()));

    let mut faults = Vec::new();
    for (place, body) in spoilt.chain(cut).chain(garbled.map(|body| ("garbled".to_owned(), body))) {
        let fault = fault(send(body)).await;
        faults.extend(fault.map(|fault| format!("{} at `{place}` {fault:.300}", good["method"])));
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(!server.log().contains("panic"), "{}", server.log());
    assert!(memory(server.id(), "VmHWM").is_none_or(|peak| peak <= MOST_MIB));
}

async fn fault(request: RequestBuilder) -> Option<String> {
    let response = match request.timeout(Duration::from_secs(120)).send().await {
        Ok(response) => response,
        // A server that refuses a request as too large may hang up before it is all sent.
        Err(error) => return error.is_timeout().then(|| "hangs".into()),
    };
    let (status, text) = (response.status().as_u16(), response.text().await.ok()?);
    // The HTTP library answers these alone: a notification, and a head that is too large.
    if matches!(status, 202 | 431) {
        return None;
    }
    let first_event = text.trim_start_matches("data: ").lines().next().unwrap_or_default();
    let fault = match first_event.parse() {
        _ if status >= 500 => Some("blames the server"),
        Ok(body) => unclear_within(&body),
        Err(_) => Some("gets no JSON"),
    };
    fault.map(|fault| format!("{fault}: {status} {text}"))
}

fn unclear_within(value: &Value) -> Option<&'static str> {
    match value {
        Value::Object(fields) if fields.get("code") == Some(&json!(-32603)) => {
            Some("blames the server")
        }
        Value::Object(fields) => {
            let message = value["message"].as_str().filter(|_| fields.contains_key("code"));
            let own = message
                .and_then(|message| unclear(value["code"].as_str().unwrap_or_default(), message));
            own.or_else(|| fields.values().find_map(unclear_within))
        }
        Value::Array(items) => items.iter().find_map(unclear_within),
        _ => None,
    }
}

async fn start() -> (Process, Devnet) {
    let devnet = devnet().await;
    let config = format!(
        "{}
{NO_RATES}[outsiders]
rpc_rate = 0
[server.auth.siwe]
[tools]
profile = 'minimal'",
        devnet.config_toml(devnet.rpc_url())
    );
    (Process::start(&config, |command| command.env("BARDO_AUTH_TOKEN", TOKEN)), devnet)
}

#[tokio::test]
async fn a2a() {
    let (server, _devnet) = start().await;
    let search = json!({ "tool": "data_search_tokens", "arguments": { "query": "usd" } });
    let task =
        server.client.call("data_search_tokens", search["arguments"].clone()).await["id"].take();
    let old_message = json!({ "kind": "message", "messageId": "m", "role": "user", "parts": [{ "kind": "text", "text": "search tokens" }] });
    let hook = json!({ "taskId": task, "id": "h", "url": "https://127.0.0.1:1/", "token": "t" });
    let configuration = json!({ "historyLength": 1, "returnImmediately": false, "acceptedOutputModes": ["application/json"] });
    for (method, params) in [
        (
            "SendMessage",
            json!({ "message": call("query_state", search.clone()), "configuration": configuration }),
        ),
        ("message/stream", json!({ "message": old_message })),
        (
            "tasks/send",
            json!({ "id": "t", "sessionId": "s", "message": { "role": "user", "parts": [{ "type": "data", "data": search }] } }),
        ),
        ("GetTask", json!({ "id": task, "historyLength": 1 })),
        (
            "ListTasks",
            json!({ "pageSize": 1, "pageToken": "", "status": "TASK_STATE_COMPLETED", "statusTimestampAfter": "2027-01-01T00:00:00Z" }),
        ),
        ("CancelTask", json!({ "id": task })),
        ("CreateTaskPushNotificationConfig", hook),
    ] {
        let send =
            |body| server.client.post().header("content-type", "application/json").body(body);
        assert_survives(&server, &envelope(method, params), send).await;
    }
}

#[tokio::test]
async fn mcp() {
    let (server, _devnet) = start().await;
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "n", "version": "1" } });
    let search = json!({ "name": "search_context", "arguments": { "query": TOOL, "limit": 1 }, "_meta": { "progressToken": 1 } });
    for (method, params) in
        [("initialize", hello), ("tools/list", json!({ "cursor": "" })), ("tools/call", search)]
    {
        let send = |body| {
            (server.client.request(Method::POST, "/mcp").bearer_auth(TOKEN))
                .header("accept", "application/json, text/event-stream")
                .header("content-type", "application/json")
                .body(body)
        };
        assert_survives(&server, &envelope(method, params), send).await;
    }
}

#[tokio::test]
async fn siwe() {
    let (server, _devnet) = start().await;
    let send = |body| {
        server
            .client
            .request(Method::POST, "/auth/siwe/token")
            .header("content-type", "application/json")
            .body(body)
    };
    let good = Account::random().sign_in(&invitation(&server.client).await);
    assert_survives(&server, &good, send).await;

    // The message has a grammar of its own, so each of its lines is spoilt too.
    let lines: Vec<_> = good["message"].as_str().unwrap().lines().collect();
    let fields = lines
        .iter()
        .enumerate()
        .map(|(at, line)| (format!("{at:02}"), json!(line.rsplit(": ").next())));
    let send = |body: Vec<u8>| {
        let fields: Value = serde_json::from_slice(&body).unwrap_or_default();
        let spoil = |(at, line): (usize, &&str)| {
            let (name, field) =
                (line.rfind(": ").map_or("", |end| &line[..end + 2]), &fields[format!("{at:02}")]);
            format!("{name}{}", field.as_str().map_or_else(|| field.to_string(), str::to_owned))
        };
        let message = lines.iter().enumerate().map(spoil).collect::<Vec<_>>().join("\n");
        send(json!({ "message": message, "signature": good["signature"] }).to_string().into_bytes())
    };
    assert_survives(&server, &fields.collect(), send).await;
}
