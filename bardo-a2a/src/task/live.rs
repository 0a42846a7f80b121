//! The work of a task that passes a subscription on to its caller's open stream.

use bardo_tools::Code;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc;

use super::Tasks;
use crate::agent::Live;
use crate::model::{Artifact, Ending, State};

const STOPPING: Code = Code::retryable("EXECUTION_SERVER_STOPPING");

impl Tasks {
    /// Subscribes before it returns, so a caller who has seen the task misses nothing from then on.
    /// The work waits for a slow caller, and the subscription bounds what piles up meanwhile.
    pub(super) async fn relay(
        &self,
        live: Live,
        caller: mpsc::Sender<Artifact>,
    ) -> BoxFuture<'static, Ending> {
        let mut updates = match live.await {
            Ok(updates) => updates,
            Err(error) => return Ending::from(error).now(),
        };
        let mut stopping = self.stopping.subscribe();
        async move {
            let passing = async {
                while let Some(update) = updates.next().await {
                    caller.send(update).await.ok();
                }
            };
            tokio::select! {
                biased;
                () = caller.closed() => Ending::new(State::Canceled),
                _ = stopping.wait_for(|stopping| *stopping) => {
                    STOPPING.error("The server is stopping. Subscribe again.").into()
                }
                () = passing => Ending::new(State::Completed),
            }
        }
        .boxed()
    }
}
