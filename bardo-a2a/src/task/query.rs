//! Lists a caller's tasks, newest first.

use std::sync::Arc;

use bardo_tools::Caller;

use super::Tasks;
use crate::model::{Cursor, Filter, RpcError, Task};

#[derive(Debug, Default)]
pub(crate) struct Page {
    pub(crate) tasks: Vec<Arc<Task>>,
    pub(crate) next: Option<Cursor>,
    /// How many tasks match, on all pages.
    pub(crate) total: usize,
}

impl Tasks {
    pub(crate) async fn list(&self, caller: &Caller, filter: &Filter) -> Result<Page, RpcError> {
        let (stored, stored_total) = self.stored.list(caller.id(), filter).await?;
        let mut tasks: Vec<_> = (self.room(caller).shelf.lock().owned_by(caller.id()))
            .filter(|task| !task.writes && filter.matches(task))
            .cloned()
            .collect();
        let total = tasks.len() + stored_total;
        if let Some(Cursor { updated_at, id }) = &filter.after {
            tasks.retain(|task| (task.updated_at, &task.id) < (*updated_at, id));
        }
        tasks.extend(stored.into_iter().map(Arc::new));
        tasks.sort_unstable_by(|a, b| (b.updated_at, &b.id).cmp(&(a.updated_at, &a.id)));
        let more = tasks.len() > filter.page_size;
        tasks.truncate(filter.page_size);
        let last = tasks.last().filter(|_| more);
        let next = last.map(|task| Cursor { updated_at: task.updated_at, id: task.id.clone() });
        Ok(Page { tasks, next, total })
    }
}
