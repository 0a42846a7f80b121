//! Keeps a tool's panic or hang to its own call.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Poll;
use std::time::Duration;

use bardo_tools_core::{Code, Error, Outcome, Result, ToolContext, ToolDef};
use serde_json::Value;

const PANICKED: Code = Code::new("EXECUTION_PANICKED");
const TIMED_OUT: Code = Code::retryable("EXECUTION_TIMEOUT");

pub(crate) async fn run(
    tool: &ToolDef,
    ctx: &ToolContext,
    arguments: Value,
    default_limit: Duration,
) -> Result<Outcome> {
    let limit = tool.timeout.map_or(default_limit, |own| own.max(default_limit));
    let mut running = contain(tool, || tool.start(ctx, arguments))??;
    // Only a call that has to wait gets a timer: making one costs more than a cached read.
    let mut timer = None;
    poll_fn(|cx| match contain(tool, || running.as_mut().poll(cx))? {
        Poll::Ready(outcome) => Poll::Ready(outcome),
        Poll::Pending => {
            let timer = timer.get_or_insert_with(|| Box::pin(tokio::time::sleep(limit)));
            timer.as_mut().poll(cx).map(|()| Err(timed_out(tool, limit)))
        }
    })
    .await
}

#[inline]
fn contain<T>(tool: &ToolDef, step: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| panicked(tool))
}

/// The panic's text goes to the process's panic hook, not to the caller.
#[cold]
fn panicked(tool: &ToolDef) -> Error {
    tracing::error!(tool = tool.name, "the tool panicked");
    PANICKED.error(format!("`{}` hit a bug and stopped.", tool.name))
}

fn timed_out(tool: &ToolDef, limit: Duration) -> Error {
    let (name, seconds) = (tool.name, limit.as_secs());
    TIMED_OUT.error(format!("`{name}` took over {seconds} s. Try again, or ask for less."))
}
