//! Lists a caller's tasks, newest first.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bardo_tools::Caller;

use super::{State, Task, Tasks};
use crate::rpc::RpcError;

/// Which tasks to list.
#[derive(Debug)]
pub(crate) struct Filter {
    pub(crate) context_id: Option<String>,
    pub(crate) state: Option<State>,
    /// The earliest update to list, in microseconds since the Unix epoch.
    pub(crate) since: i64,
    /// The last task of the page before.
    pub(crate) after: Option<Cursor>,
    pub(crate) page_size: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Page {
    pub(crate) tasks: Vec<Arc<Task>>,
    pub(crate) next: Option<Cursor>,
    /// How many tasks match, on all pages.
    pub(crate) total: usize,
}

/// A place in the order of tasks, which stays valid as tasks come and go.
#[derive(Debug)]
pub(crate) struct Cursor {
    pub(super) updated_at: i64,
    pub(super) id: Arc<str>,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.updated_at, self.id)
    }
}

impl FromStr for Cursor {
    type Err = RpcError;

    fn from_str(token: &str) -> Result<Self, RpcError> {
        let parsed = token
            .split_once('.')
            .filter(|_| !token.contains(char::is_control))
            .and_then(|(time, id)| Some((time.parse().ok()?, id)));
        let (updated_at, id) =
            parsed.ok_or_else(|| RpcError::params("`pageToken` is not one from this server."))?;
        Ok(Self { updated_at, id: id.into() })
    }
}

impl Filter {
    fn matches(&self, task: &Task) -> bool {
        self.context_id.as_ref().is_none_or(|id| **id == *task.context_id)
            && self.state.is_none_or(|state| state == task.state)
            && task.updated_at >= self.since
    }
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
