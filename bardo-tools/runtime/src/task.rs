//! Work that must finish even if whoever started it gives up.

use bardo_tools::{Code, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

/// Runs `work` as a task of its own. Dropping the result does not stop it.
pub fn detached<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> BoxFuture<'static, Result<T>> {
    let stopped = |_| Err(Code::INTERNAL.error("A background task stopped unexpectedly."));
    let task = tokio::spawn(crate::budget::inherit(work));
    task.map(move |joined| joined.unwrap_or_else(stopped)).boxed()
}
