//! Tells whoever waits for a long scan how far it is.

use std::time::Duration;

use tokio::time::Instant;

const INTERVAL: Duration = Duration::from_secs(1);

tokio::task_local! {
    static LISTENER: Box<dyn Fn(Progress) + Send + Sync>;
}

/// How far a scan is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The blocks that it has read.
    pub blocks_done: u64,
    /// The blocks that it was asked for. A backfill may stop short of them.
    pub blocks_total: u64,
    /// The logs that it has found.
    pub logs: u64,
}

/// Runs a tool call, and tells `listener` of each of its scans about once a second. A scan that
/// takes less is not reported.
pub async fn with_progress<T>(
    listener: impl Fn(Progress) + Send + Sync + 'static,
    call: impl Future<Output = T>,
) -> T {
    LISTENER.scope(Box::new(listener), call).await
}

#[derive(Debug)]
pub(super) struct Reporter(Instant);

impl Reporter {
    pub(super) fn start() -> Self {
        Self(Instant::now())
    }

    pub(super) fn report(&mut self, chain: &str, progress: Progress) {
        if self.0.elapsed() < INTERVAL {
            return;
        }
        self.0 = Instant::now();
        let Progress { blocks_done, blocks_total, logs } = progress;
        tracing::info!(chain, blocks_done, blocks_total, logs, "reading logs");
        // Most calls have no listener.
        LISTENER.try_with(|listener| listener(progress)).ok();
    }
}
