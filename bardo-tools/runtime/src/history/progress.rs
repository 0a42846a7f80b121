//! Logs how far a long scan is.

use std::time::Duration;

use tokio::time::Instant;

const INTERVAL: Duration = Duration::from_secs(1);

/// How far a scan is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    /// The blocks that it has read.
    pub(super) blocks_done: u64,
    /// The blocks that it was asked for. A backfill may stop short of them.
    pub(super) blocks_total: u64,
    /// The logs that it has found.
    pub(super) logs: u64,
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
    }
}
