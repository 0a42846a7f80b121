//! A task's webhooks, which are kept where the task is.

use std::sync::Arc;

use bardo_tools::Caller;

use super::{Key, Tasks};
use crate::model::{RpcError, Task, Webhook};

const MAX_WEBHOOKS: usize = 8;

impl Tasks {
    pub(crate) async fn webhooks(
        &self,
        caller: &Caller,
        task_id: &str,
    ) -> Result<Vec<Webhook>, RpcError> {
        let key = Key::new(caller, task_id);
        if self.get(caller, task_id).await?.writes {
            return Ok(self.stored.webhooks(&key).await?);
        }
        self.in_memory(caller, &key, |slot| slot.webhooks.clone()).ok_or_else(RpcError::no_task)
    }

    /// Adds a webhook, in place of any with its id.
    pub(crate) async fn set_webhook(
        &self,
        caller: &Caller,
        task_id: &str,
        webhook: Webhook,
    ) -> Result<(), RpcError> {
        let (key, task) = (Key::new(caller, task_id), self.get(caller, task_id).await?);
        let webhook = self.webhooks.accept(caller, webhook)?;
        if task.writes {
            add(&mut self.stored.webhooks(&key).await?, webhook.clone())?;
            return Ok(self.stored.set_webhook(&key, &webhook).await?);
        }
        let (mut shelf, bytes) = (self.room(caller).shelf.lock(), webhook.bytes());
        add(&mut shelf.get(&key).ok_or_else(RpcError::no_task)?.webhooks, webhook)?;
        shelf.charge(&key, bytes);
        Ok(())
    }

    pub(crate) async fn delete_webhook(
        &self,
        caller: &Caller,
        task_id: &str,
        id: &str,
    ) -> Result<(), RpcError> {
        let key = Key::new(caller, task_id);
        if self.get(caller, task_id).await?.writes {
            return Ok(self.stored.delete_webhook(&key, id).await?);
        }
        self.in_memory(caller, &key, |slot| slot.webhooks.retain(|webhook| webhook.id != id));
        Ok(())
    }

    pub(super) fn notify(self: &Arc<Self>, webhooks: Vec<Webhook>, task: &Arc<Task>) {
        for webhook in webhooks {
            let (tasks, task) = (Arc::clone(self), Arc::clone(task));
            self.spawn(async move { tasks.webhooks.deliver(&webhook, &task).await });
        }
    }
}

pub(super) fn add(webhooks: &mut Vec<Webhook>, new: Webhook) -> Result<(), RpcError> {
    webhooks.retain(|webhook| webhook.id != new.id);
    if webhooks.len() >= MAX_WEBHOOKS {
        return Err(RpcError::params(format!("A task may have at most {MAX_WEBHOOKS} webhooks.")));
    }
    webhooks.push(new);
    Ok(())
}
