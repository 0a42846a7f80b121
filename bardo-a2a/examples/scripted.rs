//! The production protocol stack with scripted answers, for the A2A conformance kit, which picks a
//! behaviour by how a message's id begins. It takes its settings as `bardo-a2a` does.

use std::future::pending;
use std::time::Duration;

use bardo_a2a::agent::{Agent, Artifact, Ending, File, Job, Message, Part, State};
use bardo_a2a::{Server, ServerSettings};
use bardo_tools::config::Environment;
use bardo_tools::{Caller, Result, Settings, ToolRegistry, json};
use futures_util::future::BoxFuture;

struct Script;

impl Agent for Script {
    fn begin(&self, _: &Caller, conversation: &[Message]) -> Job {
        let id = conversation.last().map_or("", |message| &message.id);
        let asks = |prefix: &str| id.starts_with(prefix);
        let text = |text: &str| Part::Text(text.to_owned());
        let file = |file: File| {
            let (name, media_type) = (Some("output.txt".into()), Some("text/plain".into()));
            Part::File(Box::new(File { name, media_type, ..file }))
        };
        let result = |part| Ending {
            artifacts: vec![Artifact { name: "result".into(), parts: vec![part] }],
            ..Ending::new(State::Completed)
        };
        let ending = match () {
            () if asks("tck-message-response") => {
                return Job::Reply(vec![text("Direct message response")]);
            }
            () if asks("test-resubscribe-message-id") => {
                return Job::Read(Box::pin(async {
                    tokio::time::sleep(Duration::from_secs(5)).await;
                    Ending::new(State::Completed)
                }));
            }
            () if asks("tck-reject-task") => Ending::new(State::Rejected),
            () if asks("tck-artifact-text") => result(text("Generated text content")),
            () if asks("tck-artifact-data") => {
                result(json!({ "key": "value", "count": 42 }).into())
            }
            () if asks("tck-artifact-file-url") => result(file(File {
                url: Some("https://example.com/output.txt".into()),
                ..File::default()
            })),
            () if asks("tck-artifact-file") || asks("tck-stream-artifact-file") => {
                result(file(File { bytes: Some("dGNr".into()), ..File::default() }))
            }
            () if asks("tck-stream-") => result(text("Streamed text content")),
            () if asks("tck-input-required") => Ending::new(State::InputRequired),
            () => Ending { note: vec![text("Hello from TCK")], ..Ending::new(State::Completed) },
        };
        Job::Read(ending.now())
    }

    fn recall<'a>(&'a self, _: &'a str, _: &'a [Message]) -> BoxFuture<'a, Result<Ending>> {
        Box::pin(async { Ok(Ending::new(State::Failed)) })
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let settings = Settings::load()?;
    let server = ServerSettings::load(&settings, &Environment::of_process())?;
    let server = Server::bind_agent(Script, ToolRegistry::from_settings(settings)?, server).await?;
    println!("Serving at {}", server.url());
    server.serve(pending()).await;
    Ok(())
}
