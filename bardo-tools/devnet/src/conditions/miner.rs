//! The thread that mines when the node does not.

use std::future::pending;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::time::sleep;

use super::{Conditions, Pace};
use crate::Admin;
use crate::error::{At, Error, Result};

/// How often the pool is looked at, on a chain that mines on demand.
const POLL: Duration = Duration::from_millis(20);

/// Keeps the pace that the conditions ask for, until it is dropped.
#[derive(Debug)]
pub(crate) struct Miner {
    admin: Arc<Admin>,
    pace: watch::Sender<Pace>,
    failure: watch::Receiver<Option<String>>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Miner {
    pub(crate) async fn start(admin: Arc<Admin>) -> Result<Self> {
        let (pace, paces) = watch::channel(admin.conditions.lock().await.pace());
        let (on_failure, failure) = watch::channel(None);
        let (stop, stopped) = oneshot::channel();
        let client = Arc::clone(&admin);
        let work = async move {
            tokio::select! {
                _ = stopped => Ok(()),
                outcome = keep_pace(&client, paces) => outcome,
            }
        };
        // A thread rather than a task: the runtime that started a devnet may block, or end first.
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            if let Err(error) = runtime.at("a runtime").and_then(|runtime| runtime.block_on(work)) {
                on_failure.send_replace(Some(error.to_string()));
            }
        });
        Ok(Self { admin, pace, failure, running: Some((stop, thread)) })
    }

    /// Changes the conditions. Once this returns, no block is mined under the old ones.
    pub(crate) async fn change(&self, edit: impl FnOnce(&mut Conditions)) -> Result<()> {
        let mut conditions = self.admin.conditions.lock().await;
        let before = conditions.pace();
        edit(&mut conditions);
        let pace = conditions.pace();
        if pace == before {
            return Ok(());
        }
        if before == Pace::Node || pace == Pace::Node {
            self.admin.let_pool_catch_up().await?;
            self.admin.command("evm_setAutomine", [pace == Pace::Node]).await?;
        }
        self.pace.send_replace(pace);
        Ok(())
    }

    /// Resolves if a block could not be mined.
    pub(crate) async fn failed(&self) -> Error {
        let mut failure = self.failure.clone();
        let reason = failure.wait_for(Option::is_some).await;
        Error::MiningStopped(reason.ok().and_then(|reason| reason.clone()).unwrap_or_default())
    }
}

impl Drop for Miner {
    fn drop(&mut self) {
        // Left running, it could mine on the next node to take the port.
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

async fn keep_pace(admin: &Admin, mut paces: watch::Receiver<Pace>) -> Result<()> {
    let mut pace = *paces.borrow_and_update();
    let mut due = Box::pin(pause(pace));
    loop {
        tokio::select! {
            _ = paces.changed() => {
                pace = *paces.borrow_and_update();
                due.set(pause(pace));
            }
            () = &mut due => {
                due.set(pause(pace));
                match take_turn(admin, pace).await {
                    // If the node is gone, its own exit says why.
                    Ok(()) | Err(Error::Transport(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
    }
}

/// The time until the next turn. It counts from this call, and so includes the mining.
fn pause(pace: Pace) -> impl Future<Output = ()> {
    let timer = match pace {
        Pace::Node => None,
        Pace::OnDemand => Some(sleep(POLL)),
        Pace::Every(period) => Some(sleep(period)),
    };
    async move {
        match timer {
            Some(timer) => timer.await,
            None => pending().await,
        }
    }
}

async fn take_turn(admin: &Admin, pace: Pace) -> Result<()> {
    let mut conditions = admin.conditions.lock().await;
    // The pace may have changed during the wait for the lock.
    if conditions.pace() != pace || pace == Pace::OnDemand && !admin.has_pending().await? {
        return Ok(());
    }
    conditions.mine(admin, 1).await
}
