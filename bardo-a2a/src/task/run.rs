//! From a message to the end of its work.

use std::sync::Arc;

use bardo_tools::Caller;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::{Key, Message, State, Task, Tasks, Watch, Webhook, add_webhook, new_id};
use crate::agent::{Ending, Job};
use crate::rpc::{Kind, RpcError};
use crate::wire::Dialect;

const MAX_MESSAGES: usize = 32;

/// A message from a caller, with where it belongs.
#[derive(Debug)]
pub(crate) struct Submission {
    pub(crate) dialect: Dialect,
    pub(crate) message: Message,
    /// The task that it continues. In the oldest dialect, also the name of a new one.
    pub(crate) task_id: Option<String>,
    pub(crate) context_id: Option<String>,
    pub(crate) webhook: Option<Webhook>,
    /// Whether the caller wants nothing but the outcome.
    pub(crate) blocking: bool,
}

/// What a message led to.
#[derive(Debug)]
pub(crate) enum Sent {
    Task(Watch),
    /// An answer that needed no task, with its context's id.
    Message(Message, Arc<str>),
}

impl Tasks {
    pub(crate) async fn send(
        self: &Arc<Self>,
        caller: &Caller,
        submission: Submission,
    ) -> Result<Sent, RpcError> {
        let Submission { dialect, message, task_id, context_id, webhook, blocking } = submission;
        webhook.iter().try_for_each(|webhook| self.webhooks.check(webhook))?;
        let room = self.room(caller);
        let key = Key::new(caller, task_id.as_deref().map_or_else(new_id, Arc::from));
        let seen = match &task_id {
            Some(id) if dialect != Dialect::V0_1 => Some(self.get(caller, id).await?),
            Some(_) => match room.shelf.lock().get(&key) {
                Some(slot) if repeats(&slot.task, &message) => return Ok(Sent::Task(slot.watch())),
                slot => slot.map(|slot| Arc::clone(&slot.task)),
            },
            None => None,
        };
        // In the oldest dialect, the name of an ended task is free again.
        let earlier =
            seen.as_deref().filter(|t| dialect != Dialect::V0_1 || !t.state.is_terminal());
        let mut task = match earlier {
            Some(earlier) => continued(earlier, context_id.as_deref())?,
            None => Task::new(key.id.clone(), context_id.map_or_else(new_id, Arc::from), dialect),
        };
        task.resume(message);

        let (mut work, writes) = match self.agent.begin(caller, &task.history) {
            Job::Read(work) => (work, false),
            Job::Write(work) => (work, true),
            Job::Reply(parts) if task_id.is_none() => {
                return Ok(Sent::Message(Message::from_agent(parts), task.context_id));
            }
            Job::Reply(note) => (Ending { note, ..Ending::new(State::Completed) }.now(), false),
            Job::Unreadable(why) => return Err(Kind::ContentType.error(why)),
        };
        let place = Arc::clone(&room.running).try_acquire_owned().map_err(|_| {
            Kind::Busy.error("The server is full or stopping. Nothing was begun; try again.")
        })?;
        // A read that is served from a cache is over before anyone could ask about it.
        let unobserved = blocking && !writes && task_id.is_none() && webhook.is_none();
        if unobserved && let Some(ending) = (&mut work).now_or_never() {
            let task = Arc::new(task.ended(ending));
            room.shelf.lock().put(key, Arc::clone(&task));
            return Ok(Sent::Task(Watch::ended(task)));
        }

        let (task, (stop, stopped)) = (Arc::new(task), oneshot::channel());
        let mut shelf = room.shelf.lock();
        if !shelf.holds(&key, seen.as_ref()) {
            return Err(Kind::Unsupported.error("Another message reached the task first."));
        }
        let mut webhooks =
            earlier.and(shelf.get(&key)).map_or_else(Vec::new, |s| s.webhooks.clone());
        webhook.into_iter().try_for_each(|webhook| add_webhook(&mut webhooks, webhook))?;
        let slot = shelf.put(key.clone(), Arc::clone(&task));
        (slot.webhooks, slot.stop) = (webhooks, (!writes).then_some(stop));

        let run = Run { tasks: Arc::clone(self), caller: caller.clone(), key, task };
        self.spawn(async move {
            if writes {
                run.write(work).await
            } else {
                run.read(work, stopped).await
            }
            drop(place);
        });
        Ok(Sent::Task(slot.watch()))
    }
}

/// Whether a message is a retry of the one that the task is working on.
fn repeats(task: &Task, message: &Message) -> bool {
    task.state == State::Working && task.history.last().is_some_and(|m| m.parts == message.parts)
}

fn continued(task: &Task, context_id: Option<&str>) -> Result<Task, RpcError> {
    if context_id.is_some_and(|id| *id != *task.context_id) {
        return Err(RpcError::params("The task belongs to another context."));
    }
    let refusal = match task.state {
        State::InputRequired if task.history.len() < MAX_MESSAGES => return Ok(task.clone()),
        State::InputRequired => "The task has had too many turns. Begin a new one.",
        State::Working => "The task is still working, and takes no message.",
        _ => "The task has ended. Send the message without a task id.",
    };
    Err(Kind::Unsupported.error(refusal))
}

/// The work on one message, which outlives the request that brought it.
struct Run {
    tasks: Arc<Tasks>,
    caller: Caller,
    key: Key,
    task: Arc<Task>,
}

impl Run {
    async fn read(self, work: BoxFuture<'static, Ending>, stopped: oneshot::Receiver<()>) {
        tokio::select! {
            ending = work => self.end(ending),
            _ = stopped => {}
        }
    }

    async fn write(self, work: BoxFuture<'static, Ending>) {
        let ending = work.await;
        self.end(ending);
    }

    fn end(self, ending: Ending) {
        let ended = Arc::new(Task::clone(&self.task).ended(ending));
        let mut shelf = self.tasks.room(&self.caller).shelf.lock();
        // It may have been canceled in the moment that its work ended.
        if shelf.holds(&self.key, Some(&self.task)) {
            let webhooks = shelf.put(self.key.clone(), Arc::clone(&ended)).webhooks.clone();
            shelf.charge(&self.key, webhooks.iter().map(Webhook::bytes).sum());
            self.tasks.notify(webhooks, &ended);
        }
    }
}
