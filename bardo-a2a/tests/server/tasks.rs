//! Getting, listing, canceling and following tasks.

use std::sync::Arc;

use bardo_tools_testkit::until;
use serde_json::{Value, json};

use crate::client::{call, events, message, result, state};
use crate::fixture::Fixture;

#[tokio::test]
async fn every_subscriber_sees_a_read_end() {
    let server = Fixture::start("").await;
    let id = server.begin(call("test_slow_read", json!({}))).await;
    let first = server.open("SubscribeToTask", json!({ "id": id })).await;
    let second = server.open("SubscribeToTask", json!({ "id": id })).await;
    drop(server.open("SubscribeToTask", json!({ "id": id })).await);
    server.turnstile.let_one_through();

    let seen = events(first).await;
    assert_eq!(seen, events(second).await);
    assert_eq!(state(&seen[0]["task"]), "TASK_STATE_WORKING");
    assert_eq!(state(&seen[2]["statusUpdate"]), "TASK_STATE_COMPLETED");
    assert_eq!(result(&server.settled(&id).await), 1);
    assert_eq!(server.code("SubscribeToTask", json!({ "id": id })).await, -32004);
    assert_eq!(server.code("CancelTask", json!({ "id": id })).await, -32002);
}

#[tokio::test]
async fn canceling_a_read_stops_its_tool() {
    let server = Fixture::start("").await;
    let id = server.begin(call("test_slow_read", json!({}))).await;
    server.turnstile.until_waiting(1).await;
    assert_eq!(state(&server.ok("CancelTask", json!({ "id": id })).await), "TASK_STATE_CANCELED");
    server.turnstile.until_waiting(0).await;
    assert_eq!(state(&server.settled(&id).await), "TASK_STATE_CANCELED");
}

#[tokio::test]
async fn pages_cover_reads_and_writes_once_and_newest_first() {
    let server = Fixture::start("").await;
    let mut ids = Vec::new();
    for turn in 0..7 {
        server.turnstile.let_one_through();
        let mut message = call(["test_slow_read", "test_slow_write"][turn % 2], json!({}));
        message["contextId"] = json!(if turn < 2 { "early" } else { "late" });
        ids.insert(
            0,
            server.ok("SendMessage", json!({ "message": message })).await["task"]["id"].take(),
        );
    }
    let (mut listed, mut token) = (Vec::new(), json!(""));
    while listed.is_empty() || token != "" {
        let mut page = server.ok("ListTasks", json!({ "pageSize": 2, "pageToken": token })).await;
        assert_eq!((&page["totalSize"], &page["tasks"][0]["artifacts"]), (&json!(7), &Value::Null));
        listed.extend(page["tasks"].as_array().unwrap().iter().cloned());
        token = page["nextPageToken"].take();
    }
    assert_eq!(listed.iter().map(|task| task["id"].clone()).collect::<Vec<_>>(), ids);

    let total = async |filter| server.ok("ListTasks", filter).await["totalSize"].take();
    assert_eq!(total(json!({ "contextId": "early" })).await, 2);
    assert_eq!(total(json!({ "status": "TASK_STATE_COMPLETED" })).await, 7);
    assert_eq!(total(json!({ "status": "TASK_STATE_WORKING" })).await, 0);
    assert_eq!(total(json!({ "status": "TASK_STATE_SUBMITTED" })).await, 0);
    assert_eq!(total(json!({ "statusTimestampAfter": listed[2]["status"]["timestamp"] })).await, 3);
    assert_eq!(
        result(&server.ok("ListTasks", json!({ "includeArtifacts": true })).await["tasks"][1]),
        6
    );
}

#[tokio::test]
async fn a_write_outlasts_its_caller_a_cancel_and_a_shutdown() {
    let mut server = Fixture::start("").await;
    let client = (*server).clone();
    let caller = tokio::spawn(async move { client.call("test_slow_write", json!({})).await });
    server.turnstile.until_waiting(1).await;
    caller.abort();
    let id = server.ok("ListTasks", json!({})).await["tasks"][0]["id"].take();
    assert_eq!(server.code("CancelTask", json!({ "id": id })).await, -32002);
    let stream = server.open("SubscribeToTask", json!({ "id": id })).await;
    let waiting = server.say("hello", &Value::Null).await;
    let idle_stream = server.open("SubscribeToTask", json!({ "id": waiting["id"] })).await;

    server.begin_to_stop();
    until(async || server.post().send().await.err()).await;
    assert!(!server.has_stopped());
    server.turnstile.let_one_through();
    assert_eq!(state(&events(stream).await[2]["statusUpdate"]), "TASK_STATE_COMPLETED");
    assert_eq!(events(idle_stream).await.len(), 1);
    until(async || server.has_stopped().then_some(())).await;

    let next = Fixture::start_in(Arc::clone(&server.home), "").await;
    assert_eq!(result(&next.settled(&id).await), 1);
}

#[tokio::test]
async fn a_client_named_task_can_be_retried_but_a_writes_name_is_kept() {
    let server = Fixture::start("").await;
    let send =
        |tool, label| json!({ "id": "task-123", "message": call(tool, json!({ "label": label })) });
    let first = server.open("tasks/sendSubscribe", send("test_slow_write", "a")).await;
    let retry = server.open("tasks/sendSubscribe", send("test_slow_write", "a")).await;
    server.turnstile.let_one_through();
    assert_eq!(events(first).await, events(retry).await);
    assert_eq!(server.code("tasks/send", send("test_slow_write", "b")).await, -32602);
    assert_eq!(result(&server.ok("tasks/get", json!({ "id": "task-123" })).await)["value"], 1);
}

#[tokio::test]
async fn a_task_takes_a_message_only_while_it_waits_for_one() {
    let server = Fixture::start("").await;
    let id = server.say("hello", &Value::Null).await["id"].take();
    let follow_up = |context: Value| {
        let mut message = call("test_slow_read", json!({}));
        (message["taskId"], message["contextId"]) = (id.clone(), context);
        message
    };
    assert_eq!(
        server.code("SendMessage", json!({ "message": follow_up(json!("other")) })).await,
        -32602
    );
    assert_eq!(server.begin(follow_up(Value::Null)).await, id);
    assert_eq!(
        server.code("SendMessage", json!({ "message": follow_up(Value::Null) })).await,
        -32004
    );
    server.turnstile.let_one_through();
    let history = server.settled(&id).await["history"].take();
    let roles: Value = history.as_array().unwrap().iter().map(|m| m["role"].clone()).collect();
    assert_eq!(roles, json!(["ROLE_USER", "ROLE_AGENT", "ROLE_USER"]));
    assert_eq!(
        server.code("SendMessage", json!({ "message": follow_up(Value::Null) })).await,
        -32004
    );

    let help =
        server.ok("SendMessage", json!({ "message": message(json!({ "text": "Help" })) })).await;
    assert_eq!(help["message"]["role"], "ROLE_AGENT");
}
