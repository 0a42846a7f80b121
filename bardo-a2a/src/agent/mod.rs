//! What answers messages, behind the protocol.
//!
//! The server's own agent calls the registry's tools. A conformance kit needs scripted answers from
//! the same protocol code, and brings another through
//! [`Server::bind_agent`](crate::Server::bind_agent).

mod text;
mod tools;

use std::fmt;

use bardo_tools::{Caller, Error, Result};
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use serde_json::json;
use serde_json::value::RawValue;

pub(crate) use self::tools::ToolAgent;
pub use crate::task::{Artifact, File, Message, Part, Role, State};

/// Decides what to do about each message.
pub trait Agent: Send + Sync + 'static {
    /// Looks at a task's messages, of which the last is new. It must start nothing itself.
    fn begin(&self, caller: &Caller, conversation: &[Message]) -> Job;

    /// Finds what came of a [`Job::Write`] of the caller with this id, whose process died. It must
    /// start nothing. After an error it is asked again later.
    fn recall<'a>(
        &'a self,
        caller_id: &'a str,
        conversation: &'a [Message],
    ) -> BoxFuture<'a, Result<Ending>>;
}

/// Opens a subscription, each update of which is an artifact.
pub type Live = BoxFuture<'static, Result<BoxStream<'static, Artifact>>>;

/// What a message calls for.
pub enum Job {
    /// Work that changes nothing, and so can be canceled.
    Read(BoxFuture<'static, Ending>),
    /// A subscription, for a caller who holds a stream open, and a read for any other.
    Subscribe(Live, BoxFuture<'static, Ending>),
    /// Work that must run to its end. Its task is kept in the store.
    Write(BoxFuture<'static, Ending>),
    /// An answer that needs no task.
    Reply(Vec<Part>),
    /// The message has a kind of content that the agent does not take, and why.
    Unreadable(&'static str),
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read(_) => "Read",
            Self::Subscribe(..) => "Subscribe",
            Self::Write(_) => "Write",
            Self::Reply(_) => "Reply",
            Self::Unreadable(_) => "Unreadable",
        })
    }
}

/// Where work left its task.
#[derive(Debug)]
pub struct Ending {
    /// Any state but [`State::Working`].
    pub state: State,
    /// The status message, if not empty.
    pub note: Vec<Part>,
    /// The metadata of that message.
    pub metadata: Option<Box<RawValue>>,
    /// The results.
    pub artifacts: Vec<Artifact>,
}

impl Ending {
    /// A state with nothing to say.
    pub fn new(state: State) -> Self {
        Self { state, note: Vec::new(), metadata: None, artifacts: Vec::new() }
    }

    /// As work that is done already.
    pub fn now(self) -> BoxFuture<'static, Self> {
        Box::pin(std::future::ready(self))
    }
}

/// A task is rejected if the call was refused, and failed if it was tried.
impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        const REFUSALS: [&str; 5] = ["VALIDATION_", "SAFETY_", "CAP_", "AUTH_", "CONFIG_"];
        let refused = REFUSALS.iter().any(|prefix| error.code().starts_with(prefix));
        let data = Part::from(json!({ "error": error }));
        let state = if refused { State::Rejected } else { State::Failed };
        Self { note: vec![data, Part::Text(error.message().to_owned())], ..Self::new(state) }
    }
}
