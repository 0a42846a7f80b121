//! A plain client, which shows the JSON as it is on the wire.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub(crate) struct Client {
    http: reqwest::Client,
    pub(crate) url: String,
    pub(crate) key: String,
}

impl Client {
    pub(crate) fn new(url: &str, key: &str) -> Self {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { http, url: url.to_owned(), key: key.to_owned() }
    }

    /// A request with no credential.
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    /// A request to the endpoint, with the key and no body yet.
    pub(crate) fn post(&self) -> RequestBuilder {
        self.request(Method::POST, "/a2a").bearer_auth(&self.key)
    }

    /// The whole JSON-RPC response.
    pub(crate) async fn rpc(&self, method: &str, params: Value) -> Value {
        answer(self.post().json(&envelope(method, params))).await.1
    }

    /// The result of a method that must succeed.
    pub(crate) async fn ok(&self, method: &str, params: Value) -> Value {
        let mut response = self.rpc(method, params).await;
        assert!(response.get("result").is_some(), "{response}");
        response["result"].take()
    }

    /// The task that a call of a tool ends as.
    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.ok("SendMessage", json!({ "message": call(tool, arguments) })).await["task"].take()
    }
}

/// The status and the JSON body.
pub(crate) async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

pub(crate) fn envelope(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

/// An A2A 1.0 message with an id of its own.
pub(crate) fn message(part: Value) -> Value {
    json!({ "messageId": uuid::Uuid::new_v4(), "role": "ROLE_USER", "parts": [part] })
}

pub(crate) fn call(tool: &str, arguments: Value) -> Value {
    message(json!({ "data": { "tool": tool, "arguments": arguments } }))
}

/// What the tool of a completed task gave.
#[track_caller]
pub(crate) fn result(task: &Value) -> &Value {
    let state = task["status"]["state"].as_str();
    assert!(matches!(state, Some("TASK_STATE_COMPLETED" | "completed")), "{task}");
    &task["artifacts"][0]["parts"][0]["data"]
}

/// A decimal string, as a number to compare roughly.
#[track_caller]
pub(crate) fn number(decimal: &Value) -> f64 {
    decimal.as_str().unwrap().parse().unwrap()
}
