//! The three dialects of A2A, translated from and to the one task model.

mod read;
mod write;

use axum::http::HeaderName;
use axum::http::request::Parts;
use bardo_tools::text::{echo, is_name};

pub(crate) use self::read::{ListParams, SendParams, TaskParams, WebhookParams, parse};
pub(crate) use self::write::Event;
use crate::model::{Dialect, Kind, Role, RpcError, State, Task};

static VERSION_HEADER: HeaderName = HeaderName::from_static("a2a-version");

/// Each state, as 1.0 and as the older dialects name it.
const STATES: [(State, &str, &str); 6] = [
    (State::Working, "TASK_STATE_WORKING", "working"),
    (State::InputRequired, "TASK_STATE_INPUT_REQUIRED", "input-required"),
    (State::Completed, "TASK_STATE_COMPLETED", "completed"),
    (State::Failed, "TASK_STATE_FAILED", "failed"),
    (State::Canceled, "TASK_STATE_CANCELED", "canceled"),
    (State::Rejected, "TASK_STATE_REJECTED", "rejected"),
];

impl Dialect {
    /// The version that a request names, in a header or in its query.
    pub(crate) fn requested(request: &Parts) -> Result<Option<Self>, RpcError> {
        let in_header = request.headers.get(&VERSION_HEADER).map(|v| v.to_str().unwrap_or("?"));
        let in_query = || {
            let mut pairs = request.uri.query()?.split('&').filter_map(|pair| pair.split_once('='));
            Some(pairs.find(|(name, _)| is_name(name, "A2A-Version"))?.1)
        };
        let version = in_header.or_else(in_query).unwrap_or_default().trim();
        let mut numbers = version.split('.');
        match (numbers.next(), numbers.next()) {
            (Some(""), None) => Ok(None),
            (Some("1"), Some("0") | None) => Ok(Some(Self::V1)),
            (Some("0"), Some("2" | "3")) => Ok(Some(Self::V0_3)),
            (Some("0"), Some("1")) => Ok(Some(Self::V0_1)),
            _ => Err(Kind::Version
                .error(format!("This server speaks A2A 1.0, 0.3 and 0.1, not {}.", echo(version)))),
        }
    }

    /// 0.3 and 0.1 share the names of the methods on a task, so there the task decides.
    pub(crate) fn for_task(self, task: &Task) -> Self {
        if (self, task.dialect) == (Self::V0_3, Self::V0_1) { Self::V0_1 } else { self }
    }

    fn state(self, state: State) -> &'static str {
        let state =
            if (self, state) == (Self::V0_1, State::Rejected) { State::Failed } else { state };
        let (_, v1, older) = STATES.iter().find(|row| row.0 == state).expect("it has a row");
        if self == Self::V1 { v1 } else { older }
    }

    fn role(self, role: Role) -> &'static str {
        match (self, role) {
            (Self::V1, Role::User) => "ROLE_USER",
            (Self::V1, Role::Agent) => "ROLE_AGENT",
            (_, Role::User) => "user",
            (_, Role::Agent) => "agent",
        }
    }
}
