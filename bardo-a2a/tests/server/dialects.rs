//! The exact JSON of each dialect, and the envelope around it.

use bardo_tools_testkit::assert_has;
use serde_json::{Value, json};

use crate::client::{answer, call, envelope, error, events, message, result, state};
use crate::fixture::Fixture;

fn echo(value: Value) -> Value {
    json!({ "tool": "test_echo", "arguments": { "value": value } })
}

fn v0_3(data: Value) -> Value {
    json!({ "kind": "message", "messageId": "m", "role": "user", "parts": [{ "kind": "data", "data": data }] })
}

fn v0_1(data: Value) -> Value {
    json!({ "role": "user", "parts": [{ "type": "data", "data": data }] })
}

/// Takes out what differs from run to run.
fn steady(mut task: Value) -> Value {
    assert!(task["status"]["timestamp"].as_str().unwrap().ends_with('Z'));
    task["status"].as_object_mut().unwrap().remove("timestamp");
    task.as_object_mut().unwrap().retain(|name, _| !["id", "contextId"].contains(&name.as_str()));
    task
}

#[tokio::test]
async fn one_call_in_three_dialects() {
    let (server, data) = (Fixture::start("").await, json!({ "n": 1 }));

    let task = server.call("test_echo", json!({ "value": data })).await;
    let artifact =
        json!({ "artifactId": "test_echo", "name": "test_echo", "parts": [{ "data": data }] });
    assert_eq!(
        steady(task),
        json!({ "status": { "state": "TASK_STATE_COMPLETED" }, "artifacts": [artifact] })
    );

    let task = server.ok("message/send", json!({ "message": v0_3(echo(data.clone())) })).await;
    let parts = json!([{ "kind": "data", "data": data }]);
    let artifact = json!({ "artifactId": "test_echo", "name": "test_echo", "parts": parts });
    assert_eq!(
        steady(task),
        json!({ "kind": "task", "status": { "state": "completed" }, "artifacts": [artifact] })
    );

    // Before 1.0, data must be an object.
    let params = json!({ "id": "mine", "sessionId": "s", "message": v0_1(echo(json!(7))) });
    let task = server.ok("tasks/send", params).await;
    assert_eq!(server.ok("tasks/get", json!({ "id": "mine", "historyLength": 0 })).await, task);
    let parts = json!([{ "type": "data", "data": { "value": 7 } }]);
    let artifact = json!({ "index": 0, "name": "test_echo", "parts": parts });
    assert_eq!(
        steady(task),
        json!({ "sessionId": "s", "status": { "state": "completed" }, "artifacts": [artifact] })
    );
}

#[tokio::test]
async fn streams_in_three_dialects() {
    let (server, data) = (Fixture::start("").await, echo(json!({})));
    let pick = |events: Vec<Value>, pointer: &str| -> Value {
        events.iter().map(|event| event.pointer(pointer).cloned().unwrap_or_default()).collect()
    };

    // A pretty-printed call comes back in the history, and must not break the event's line.
    let params = json!({ "message": message(json!({ "data": data })), "configuration": { "historyLength": 1 } });
    let body = format!("{:#}", envelope("SendStreamingMessage", params));
    let v1 = events(server.post().body(body).send().await.unwrap()).await;
    assert_eq!(v1.len(), 3);
    assert_eq!(v1[0]["task"]["history"][0]["parts"][0]["data"], data);
    assert_eq!(v1[1]["artifactUpdate"]["taskId"], v1[0]["task"]["id"]);
    assert_eq!(state(&v1[2]["statusUpdate"]), "TASK_STATE_COMPLETED");

    let older =
        events(server.open("message/stream", json!({ "message": v0_3(data.clone()) })).await).await;
    assert_eq!(older[2]["final"], true);
    assert_eq!(pick(older, "/kind"), json!(["task", "artifact-update", "status-update"]));

    let params = json!({ "id": "mine", "message": v0_1(data) });
    let oldest = events(server.open("tasks/sendSubscribe", params).await).await;
    assert_eq!(pick(oldest.clone(), "/id"), json!(["mine", "mine", "mine"]));
    assert_eq!(pick(oldest, "/final"), json!([false, null, true]));
}

#[tokio::test]
async fn a_tools_error_ends_its_task_and_no_more() {
    let server = Fixture::start("").await;
    let secret = "ab".repeat(32);
    let cases = [
        ("test_ech", json!({}), "TASK_STATE_REJECTED", "VALIDATION_UNKNOWN_TOOL"),
        (
            "test_echo",
            json!({ "private_key": secret }),
            "TASK_STATE_REJECTED",
            "VALIDATION_INVALID_ARGUMENT",
        ),
        (
            "test_slow_write",
            json!({ "private_key": secret }),
            "TASK_STATE_REJECTED",
            "VALIDATION_INVALID_ARGUMENT",
        ),
        ("test_panic", json!({}), "TASK_STATE_FAILED", "EXECUTION_PANICKED"),
    ];
    for (tool, arguments, ending, code) in cases {
        let task = server.call(tool, arguments).await;
        assert_eq!((state(&task), &error(&task)["code"]), (ending, &json!(code)));
        assert!(!server.settled(&task["id"]).await.to_string().contains(&secret));
    }
    let misspelt = message(json!({ "data": { "tool": "test_echo", "argument": {} } }));
    let task = &server.ok("SendMessage", json!({ "message": misspelt })).await["task"];
    assert_has!(error(task), "Did you mean `arguments`?");
    assert_eq!(result(&server.call(" TEST_ECHO ", json!({ "Value": 1 })).await), 1);
}

#[tokio::test]
async fn a_bad_request_gets_the_protocols_code() {
    let server = Fixture::start("").await;
    let send = |change: Value| {
        let mut message = call("test_echo", json!({}));
        message.as_object_mut().unwrap().extend(change.as_object().cloned().unwrap());
        envelope("SendMessage", json!({ "message": message })).to_string()
    };
    let cases = [
        ("{".to_owned(), -32700),
        (r#"{"method": 1, "#.to_owned(), -32700),
        (format!("[{}]", send(json!({}))), -32600),
        (r#"{"jsonrpc": "1.0", "id": 1, "method": "GetTask"}"#.to_owned(), -32600),
        (r#"{"jsonrpc": "2.0", "id": {}, "method": "GetTask"}"#.to_owned(), -32600),
        (r#"{"jsonrpc": "2.0", "method": "GetTask"}"#.to_owned(), -32602),
        ("[".repeat(100_000), -32600),
        (envelope("sendMessage", json!({})).to_string(), -32601),
        (envelope("GetTask", json!(["id"])).to_string(), -32602),
        (envelope("ListTasks", json!({ "pageSize": 101 })).to_string(), -32602),
        (send(json!({ "messageId": "" })), -32602),
        (send(json!({ "role": "ROLE_AGENT" })), -32602),
        (send(json!({ "parts": [] })), -32602),
        (send(json!({ "parts": "a-secret" })), -32602),
        (send(json!({ "parts": [{ "text": "a", "data": {} }] })), -32602),
        (send(json!({ "parts": [{ "raw": "AA==" }] })), -32005),
        (send(json!({ "taskId": "unknown" })), -32001),
    ];
    for (body, code) in cases {
        let (status, response) = answer(server.post().body(body)).await;
        assert_eq!((status, &response["error"]["code"]), (200, &json!(code)), "{response}");
        assert!(!response.to_string().contains("a-secret"));
    }
    let (_, response) =
        answer(server.post().header("A2A-Version", "2.0").body(send(json!({})))).await;
    assert_eq!(response["error"]["code"], -32009);
    assert_eq!(response["error"]["data"][0]["reason"], "VERSION_NOT_SUPPORTED");
}

#[tokio::test]
async fn every_kind_of_id_comes_back() {
    let server = Fixture::start("").await;
    for id in [json!(0), json!(-7), json!(1.5), json!("a \"b\""), json!(null)] {
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": "ListTasks" });
        let (_, response) = answer(server.post().json(&request)).await;
        assert_eq!((&response["id"], &response["result"]["totalSize"]), (&id, &json!(0)));
    }
}
