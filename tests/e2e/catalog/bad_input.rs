//! Wrong, huge and deeply nested arguments, put one at a time into an example that works.

use bardo_tools::{IDEMPOTENCY_KEY, Value, Write, json};
use bardo_tools_testkit::memory;
use bardo_tools_testkit::mutants::{bad_values, mutants, unclear};

use super::Scene;

/// For the whole process, which runs other tests beside this.
const MOST_MIB: f64 = 1024.0;

pub(super) async fn faults(scene: &Scene<'_>) -> Vec<String> {
    let (tool, mut faults) = (scene.tool, Vec::new());
    let parameters = tool.input_schema()["properties"].as_object().unwrap();
    for (name, schema) in parameters.iter().filter(|(name, _)| *name != IDEMPOTENCY_KEY) {
        let mut values = bad_values(schema["type"].as_str());
        let inner = mutants(&scene.arguments[name]).into_iter().filter(|(place, value)| {
            !place.is_empty() || value.as_array().is_some_and(|items| items.len() == 2_000)
        });
        values.extend(inner.map(|(_, value)| value));
        for value in values {
            let shown: String = value.to_string().chars().take(90).collect();
            let mut arguments = scene.arguments.clone();
            arguments[name] = value;
            if let Err(error) = call(scene, arguments).await
                && let Some(fault) = unclear(error.code(), error.message())
            {
                faults.push(format!("with `{name}` = {shown} it {fault}: {error:.200}"));
            }
        }
    }
    let peak = memory(std::process::id(), "VmHWM").filter(|peak| *peak > MOST_MIB);
    faults.extend(peak.map(|peak| format!("the process has held {peak} MiB")));
    faults
}

async fn call(scene: &Scene<'_>, arguments: Value) -> bardo_tools::Result<Value> {
    let name = scene.tool.name;
    if scene.tool.write == Write::OnChain {
        return scene
            .golem
            .call("preview_action", json!({ "tool": name, "arguments": arguments }))
            .await;
    }
    if scene.tool.streams() {
        // Dropped at once, or the first few would use up the caller's subscriptions.
        return scene.golem.subscribe(name, arguments).await.map(|_| Value::Null);
    }
    scene.golem.call(name, arguments).await
}
