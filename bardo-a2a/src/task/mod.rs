//! The life of tasks, whatever the dialect and whatever the agent.

mod model;
mod query;
mod run;
mod shelf;
mod watch;
mod webhook;

use std::sync::Arc;

use bardo_tools::Caller;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

pub use self::model::{Artifact, File, Message, Part, Role, State};
pub(crate) use self::model::{Task, new_id};
pub(crate) use self::query::Filter;
pub(crate) use self::run::{Sent, Submission};
use self::shelf::{Key, Shelf};
pub(crate) use self::watch::Watch;
pub(crate) use self::webhook::{Webhook, Webhooks};
use crate::agent::{Agent, Ending};
use crate::rpc::{Kind, RpcError};

const MAX_WEBHOOKS: usize = 8;

/// Every task that this server knows.
pub(crate) struct Tasks {
    agent: Box<dyn Agent>,
    webhooks: Webhooks,
    /// Outsiders have room of their own, so that they cannot crowd out the owner's callers.
    insiders: Room,
    outsiders: Room,
    /// Each piece of background work holds a receiver.
    busy: tokio::sync::watch::Sender<()>,
}

struct Room {
    shelf: Mutex<Shelf>,
    running: Arc<Semaphore>,
}

impl Room {
    fn new(bytes: usize, running: usize) -> Self {
        let shelf = Mutex::new(Shelf::with_capacity(bytes));
        Self { shelf, running: Arc::new(Semaphore::new(running)) }
    }
}

impl Tasks {
    pub(crate) fn new(agent: impl Agent, webhooks: Webhooks) -> Self {
        Self {
            agent: Box::new(agent),
            webhooks,
            insiders: Room::new(8 << 20, 1024),
            outsiders: Room::new(4 << 20, 64),
            busy: tokio::sync::watch::Sender::new(()),
        }
    }

    fn room(&self, caller: &Caller) -> &Room {
        if caller.is_outsider() { &self.outsiders } else { &self.insiders }
    }

    pub(crate) async fn get(&self, caller: &Caller, id: &str) -> Result<Arc<Task>, RpcError> {
        let key = Key::new(caller, id);
        let held = self.room(caller).shelf.lock().get(&key).map(|slot| Arc::clone(&slot.task));
        held.ok_or_else(RpcError::no_task)
    }

    pub(crate) async fn watch(&self, caller: &Caller, id: &str) -> Result<Watch, RpcError> {
        let key = Key::new(caller, id);
        let held = self.room(caller).shelf.lock().get(&key).map(shelf::Slot::watch);
        held.ok_or_else(RpcError::no_task)
    }

    pub(crate) async fn cancel(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
    ) -> Result<Arc<Task>, RpcError> {
        let (key, task) = (Key::new(caller, id), self.get(caller, id).await?);
        let mut shelf = self.room(caller).shelf.lock();
        let slot = shelf.get(&key);
        let stoppable = slot.as_ref().is_some_and(|slot| slot.stop.is_some());
        let task = slot.map_or(task, |slot| Arc::clone(&slot.task));
        if task.state.is_terminal() {
            return Err(Kind::NotCancelable.error("The task has ended."));
        }
        if task.state == State::Working && !stoppable {
            return Err(Kind::NotCancelable.error(
                "A write cannot be stopped: its transactions may be on their way. Get the task for \
                 its outcome.",
            ));
        }
        let canceled = Arc::new(Task::clone(&task).ended(Ending::new(State::Canceled)));
        let webhooks = shelf.put(key, Arc::clone(&canceled)).webhooks.clone();
        self.notify(webhooks, &canceled);
        Ok(canceled)
    }

    pub(crate) async fn webhooks(
        &self,
        caller: &Caller,
        task_id: &str,
    ) -> Result<Vec<Webhook>, RpcError> {
        let key = Key::new(caller, task_id);
        let held = self.room(caller).shelf.lock().get(&key).map(|slot| slot.webhooks.clone());
        held.ok_or_else(RpcError::no_task)
    }

    /// Adds a webhook, in place of any with its id.
    pub(crate) async fn set_webhook(
        &self,
        caller: &Caller,
        task_id: &str,
        webhook: Webhook,
    ) -> Result<(), RpcError> {
        let key = Key::new(caller, task_id);
        let mut shelf = self.room(caller).shelf.lock();
        let slot = shelf.get(&key).ok_or_else(RpcError::no_task)?;
        self.webhooks.check(&webhook)?;
        let bytes = webhook.bytes();
        add_webhook(&mut slot.webhooks, webhook)?;
        shelf.charge(&key, bytes);
        Ok(())
    }

    pub(crate) async fn delete_webhook(
        &self,
        caller: &Caller,
        task_id: &str,
        id: &str,
    ) -> Result<(), RpcError> {
        let mut shelf = self.room(caller).shelf.lock();
        let slot = shelf.get(&Key::new(caller, task_id)).ok_or_else(RpcError::no_task)?;
        slot.webhooks.retain(|webhook| webhook.id != id);
        Ok(())
    }

    fn notify(self: &Arc<Self>, webhooks: Vec<Webhook>, task: &Arc<Task>) {
        for webhook in webhooks {
            let (tasks, task) = (Arc::clone(self), Arc::clone(task));
            self.spawn(async move { tasks.webhooks.deliver(&webhook, &task).await });
        }
    }

    /// Runs work that [`close`](Self::close) waits for.
    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        let busy = self.busy.subscribe();
        tokio::spawn(async move {
            work.await;
            drop(busy);
        });
    }

    /// Refuses new work, waits for what is running and for its notifications, and ends all streams.
    pub(crate) async fn close(&self) {
        let rooms = [&self.insiders, &self.outsiders];
        rooms.iter().for_each(|room| room.running.close());
        self.busy.closed().await;
        rooms.iter().for_each(|room| room.shelf.lock().hang_up());
    }
}

fn add_webhook(webhooks: &mut Vec<Webhook>, new: Webhook) -> Result<(), RpcError> {
    webhooks.retain(|webhook| webhook.id != new.id);
    if webhooks.len() >= MAX_WEBHOOKS {
        return Err(RpcError::params(format!("A task may have at most {MAX_WEBHOOKS} webhooks.")));
    }
    webhooks.push(new);
    Ok(())
}
