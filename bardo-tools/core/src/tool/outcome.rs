//! What a tool's function gave back.

use std::fmt;
use std::pin::Pin;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::{Code, Plan, Result};

/// A tool's function, under way.
pub type Running<'a> = Pin<Box<dyn Future<Output = Result<Outcome>> + Send + 'a>>;

/// What a tool's function gave back.
#[derive(Debug)]
pub enum Outcome {
    /// The result of a read or of a local change.
    Value(Output),
    /// What a write wants done.
    Plan(Box<Plan>),
}

/// A tool's result, still in its own type, so that each interface serialises it once.
pub struct Output(Box<dyn erased_serde::Serialize + Send + Sync>);

impl Output {
    /// Wraps a result.
    pub fn new(result: impl Serialize + Send + Sync + 'static) -> Self {
        Self(Box::new(result))
    }

    /// The result as a JSON tree.
    pub fn to_value(&self) -> Result<Value> {
        serde_json::to_value(self)
            .map_err(|error| Code::INTERNAL.error(format!("The result is not JSON: {error}.")))
    }
}

impl Serialize for Output {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Output").field(&self.to_value()).finish()
    }
}
