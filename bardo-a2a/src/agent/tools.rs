//! Turns a message into a call of the registry.

use bardo_tools::{Call, Caller, Code, Result, ToolDef, ToolRegistry, Write, decode};
use serde::Deserialize;
use serde_json::Value;

use super::{Agent, Artifact, Ending, Job, Message, Part, State};

const SHAPE: &str = r#"Send one data part {"tool": "<name>", "arguments": {...}}"#;

pub(crate) struct ToolAgent {
    registry: ToolRegistry,
}

/// The data part of a call.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    tool: String,
    #[serde(default)]
    arguments: Value,
}

impl Request {
    fn parse(json: &str) -> Result<Self> {
        // The lenient reader is slower, and has the better messages.
        let strict = serde_json::from_str(json).ok().filter(|_| json.starts_with('{'));
        strict.map_or_else(
            || decode(serde_json::from_str(json).unwrap_or_default()).map_err(|e| e.within(SHAPE)),
            Ok,
        )
    }
}

impl ToolAgent {
    pub(crate) fn new(registry: ToolRegistry) -> Self {
        Self { registry }
    }

    fn call(&self, caller: &Caller, message: &Message, json: &str) -> Result<Job> {
        let Request { tool, arguments } = Request::parse(json)?;
        let tool = self.registry.tool(&tool)?;
        let writes = tool.write != Write::No && caller.may_call(tool).is_ok();
        let (registry, caller) = (self.registry.clone(), caller.clone());
        let key = writes.then(|| message.id.clone());
        let work = Box::pin(async move {
            let call = Call { tool: tool.name, arguments, idempotency_key: key.as_deref() };
            invoke(&registry, &caller, tool, call).await.unwrap_or_else(Ending::from)
        });
        Ok(if writes { Job::Write(work) } else { Job::Read(work) })
    }
}

impl Agent for ToolAgent {
    fn begin(&self, caller: &Caller, conversation: &[Message]) -> Job {
        let Some(message) = conversation.last() else { return Job::Unreadable(SHAPE) };
        if message.parts.iter().any(|part| matches!(part, Part::File(_))) {
            return Job::Unreadable("This agent takes data parts and text, but no files.");
        }
        let mut data = message.parts.iter().filter_map(|part| match part {
            Part::Data(json) => Some(json.get()),
            _ => None,
        });
        let job = match (data.next(), data.next()) {
            (Some(json), None) => self.call(caller, message, json),
            _ => Err(Code::INVALID_ARGUMENT.error(format!("{SHAPE} in each message."))),
        };
        job.unwrap_or_else(|error| Job::Read(Ending::from(error).now()))
    }
}

async fn invoke(
    registry: &ToolRegistry,
    caller: &Caller,
    tool: &'static ToolDef,
    call: Call<'_>,
) -> Result<Ending> {
    let output = registry.invoke(caller, call).await?;
    let result = Part::data(&output)
        .map_err(|error| Code::INTERNAL.error(format!("The result is not JSON: {error}.")))?;
    let artifacts = vec![Artifact { name: tool.name.into(), parts: vec![result] }];
    Ok(Ending { artifacts, ..Ending::new(State::Completed) })
}
