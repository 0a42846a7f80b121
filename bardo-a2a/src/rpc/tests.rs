//! What one caller can learn of another's tasks, or do to them: nothing.

use axum::http::Request;
use bardo_tools::{Rights, ToolRegistry};
use serde_json::{Value, json};

use super::*;
use crate::settings::ServerSettings;
use crate::task::Webhooks;
use crate::tool_agent::ToolAgent;

async fn rpc(endpoint: &Endpoint, caller: &Caller, method: &str, params: Value) -> Value {
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
    let response =
        endpoint.answer(caller.clone(), &Request::new(()).into_parts().0, body.as_bytes()).await;
    serde_json::from_slice(&axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap())
        .unwrap()
}

fn endpoint(home: &std::path::Path) -> Endpoint {
    let registry = ToolRegistry::builder().home(home).build().unwrap();
    let cards =
        Cards::new(&registry, "http://localhost", Vec::new(), None, &ServerSettings::default());
    let verifier = Verifier::new(registry.store());
    let tasks = Tasks::new(
        Box::new(ToolAgent::new(registry.clone(), None)),
        Webhooks::new(&[], verifier.clone()),
        Arc::clone(registry.store()),
    );
    Endpoint::new(Arc::new(tasks), Arc::new(cards.unwrap()), None, verifier)
}

#[tokio::test]
async fn outsiders_fill_only_their_own_room() {
    let home = tempfile::tempdir().unwrap();
    let (endpoint, head) = (&endpoint(home.path()), Request::new(()).into_parts().0);
    let say = |text: String| json!({ "message": { "messageId": "m", "role": "user", "parts": [{ "text": text }] } });
    let ask = async |caller, text| rpc(endpoint, caller, "SendMessage", say(text)).await;
    let (insider, outsider) =
        (&Caller::remote("in", Rights::Read), &Caller::remote("out", Rights::Public));
    let kept = ask(insider, "hello".into()).await["result"]["task"]["id"].take();

    let mut id = Value::Null;
    for _ in 0..20 {
        id = ask(outsider, "a".repeat(1 << 19)).await["result"]["task"]["id"].take();
    }
    let subscribe =
        json!({ "jsonrpc": "2.0", "method": "SubscribeToTask", "params": { "id": id } });
    let mut streams = Vec::new();
    for _ in 0..64 {
        streams
            .push(endpoint.answer(outsider.clone(), &head, subscribe.to_string().as_bytes()).await);
    }
    let one_more = rpc(endpoint, outsider, "SubscribeToTask", json!({ "id": id })).await;
    assert_eq!(one_more["error"]["code"], -32000);
    assert!(ask(outsider, "hello".into()).await["result"].is_object());
    assert!(ask(insider, "hello".into()).await["result"].is_object());
    assert_eq!(
        rpc(endpoint, insider, "GetTask", json!({ "id": kept })).await["result"]["id"],
        kept
    );
    drop(streams);
    let reply = endpoint.answer(outsider.clone(), &head, subscribe.to_string().as_bytes()).await;
    assert_eq!(reply.headers()["content-type"], "text/event-stream");
}

#[tokio::test]
async fn anothers_task_is_an_unknown_one() {
    let home = tempfile::tempdir().unwrap();
    let endpoint = &endpoint(home.path());
    let owner = &Caller::remote("first", Rights::Write);
    let message = |part, id: &str| json!({ "message": { "messageId": "m", "role": "user", "parts": [part], "taskId": id } });

    let (waits, halt) = (
        json!({ "text": "hello" }),
        json!({ "data": { "tool": "emergency_halt", "arguments": { "reason": "test" } } }),
    );
    let mut ids = Vec::new();
    for part in [&waits, &halt] {
        let sent = rpc(endpoint, owner, "SendMessage", message(part, "")).await;
        ids.push(sent["result"]["task"]["id"].as_str().unwrap().to_owned());
    }
    for other in
        [&Caller::remote("second", Rights::Write), &Caller::remote("third", Rights::Public)]
    {
        let names = endpoint.unary.names().chain(stream::METHODS.map(|(name, _)| name));
        let on_a_task = |name: &&str| {
            !name.contains("Card") && *name != "ListTasks" && !name.starts_with("tasks/send")
        };
        for method in names.filter(on_a_task) {
            for id in ids.iter().map(String::as_str).chain(["unknown"]) {
                let mut params = message(&waits, id);
                for field in ["id", "taskId", "pushNotificationConfigId", "url"] {
                    params[field] = id.into();
                }
                params["pushNotificationConfig"]["url"] = id.into();
                let error = rpc(endpoint, other, method, params).await["error"].take();
                assert_eq!(
                    (&error["code"], &error["message"]),
                    (&json!(-32001), &json!("Task not found.")),
                    "{method}"
                );
            }
        }
        assert_eq!(rpc(endpoint, other, "ListTasks", json!({})).await["result"]["totalSize"], 0);

        // Naming a task of its own after the owner's does not touch the owner's.
        let mut params = message(&waits, "");
        params["id"] = ids[0].as_str().into();
        rpc(endpoint, other, "tasks/send", params).await;
        assert_eq!(
            rpc(endpoint, other, "tasks/cancel", json!({ "id": ids[0] })).await["result"]["status"]
                ["state"],
            "canceled"
        );
    }
    let listed = rpc(endpoint, owner, "ListTasks", json!({})).await;
    let states = [0, 1].map(|at| &listed["result"]["tasks"][at]["status"]["state"]);
    assert_eq!(states, ["TASK_STATE_COMPLETED", "TASK_STATE_INPUT_REQUIRED"]);
}
