//! The outcome of the work on one message.

use bardo_tools::Error;
use futures_util::future::BoxFuture;
use serde_json::json;
use serde_json::value::RawValue;

use super::{Artifact, Part, State};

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
