//! Follows one task.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, mpsc};

use crate::model::{State, Task};

/// A task as it was last seen, and the way to its later states.
#[derive(Debug)]
pub(crate) struct Watch {
    pub(crate) task: Arc<Task>,
    updates: Option<mpsc::UnboundedReceiver<Arc<Task>>>,
    /// Its place among the subscribers.
    _place: Option<OwnedSemaphorePermit>,
}

impl Watch {
    /// For a task that has nothing more to show.
    pub(crate) fn ended(task: Arc<Task>) -> Self {
        Self { task, updates: None, _place: None }
    }

    /// The channel needs no bound: a task has few states, and its turns are limited.
    pub(super) fn open(task: Arc<Task>) -> (mpsc::UnboundedSender<Arc<Task>>, Self) {
        let (sender, updates) = mpsc::unbounded_channel();
        (sender, Self { task, updates: Some(updates), _place: None })
    }

    pub(super) fn holding(self, place: OwnedSemaphorePermit) -> Self {
        Self { _place: Some(place), ..self }
    }

    /// Moves on to the next state, if there is one.
    pub(crate) async fn next(&mut self) -> Option<&Task> {
        self.task = self.updates.as_mut()?.recv().await?;
        Some(&self.task)
    }

    /// The task once it has ended, or needs its caller.
    pub(crate) async fn settled(mut self) -> Arc<Task> {
        while self.task.state == State::Working && self.next().await.is_some() {}
        self.task
    }
}
