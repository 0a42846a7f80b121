//! The one task model, which every dialect is translated from and to. It does no I/O.

mod ending;
mod error;
mod request;
mod task;
mod webhook;

use serde::{Deserialize, Serialize};

pub use self::ending::Ending;
pub(crate) use self::error::{Kind, RpcError};
pub(crate) use self::request::{Cursor, Filter, Submission};
pub use self::task::{Artifact, File, Message, Part, Role, State};
pub(crate) use self::task::{Task, new_id};
pub(crate) use self::webhook::Webhook;

/// A version of the protocol's JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Dialect {
    /// `SendMessage`.
    V1,
    /// `message/send`, as in 0.2 and 0.3.
    V0_3,
    /// `tasks/send`, in which the client names the task.
    V0_1,
}
