//! The benchmark's two tools, served by `a2a-server-lf` in its cheapest way: one event for each
//! task, and no authentication or metrics.

use std::sync::Arc;

use a2a::{A2AError, Artifact, Part, PartContent, StreamResponse, Task, TaskState, TaskStatus};
use a2a_server::jsonrpc::jsonrpc_router;
use a2a_server::{AgentExecutor, DefaultRequestHandler, ExecutorContext, InMemoryTaskStore};
use axum::serve::ListenerExt;
use futures::stream::{self, BoxStream, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};

type Events = BoxStream<'static, Result<StreamResponse, A2AError>>;

#[derive(Deserialize)]
#[serde(tag = "tool", content = "arguments", rename_all = "lowercase")]
enum Call {
    Small {
        a: f64,
        b: f64,
    },
    Large {
        token_in: String,
        token_out: String,
        amount: String,
        // The SDK turns every number into a double.
        chain: f64,
        slippage_bps: f64,
        recipient: Option<String>,
    },
}

impl Call {
    fn run(self) -> Value {
        match self {
            Self::Small { a, b } => json!({ "sum": a + b, "even": (a + b) % 2.0 == 0.0 }),
            Self::Large { token_in, token_out, amount, chain, slippage_bps, recipient } => json!({
                "token_in": token_in, "token_out": token_out, "amount_in": amount,
                "amount_out": amount, "recipient": recipient, "chain": chain,
                "slippage_bps": slippage_bps, "gas": 150_000, "block": 20_000_000, "exact": true,
            }),
        }
    }
}

struct Tools;

impl AgentExecutor for Tools {
    fn execute(&self, ctx: ExecutorContext) -> Events {
        let part = ctx.message.and_then(|mut message| message.parts.pop());
        let Some(Part { content: PartContent::Data(call), .. }) = part else {
            return stream::iter([Err(A2AError::invalid_params("no data part"))]).boxed();
        };
        let result = serde_json::from_value::<Call>(call).expect("a valid call").run();
        let artifact = Artifact {
            artifact_id: "result".into(),
            name: None,
            description: None,
            parts: vec![Part::data(result)],
            metadata: None,
            extensions: None,
        };
        let task = Task {
            id: ctx.task_id,
            context_id: ctx.context_id,
            status: TaskStatus { state: TaskState::Completed, message: None, timestamp: None },
            artifacts: Some(vec![artifact]),
            history: None,
            metadata: None,
        };
        stream::iter([Ok(StreamResponse::Task(task))]).boxed()
    }

    fn cancel(&self, _: ExecutorContext) -> Events {
        stream::empty().boxed()
    }
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let handler = DefaultRequestHandler::new(Tools, InMemoryTaskStore::new());
    let routes = axum::Router::new().nest("/a2a", jsonrpc_router(Arc::new(handler)));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("Serving at http://{}", listener.local_addr()?);
    axum::serve(listener.tap_io(|socket| drop(socket.set_nodelay(true))), routes).await
}
