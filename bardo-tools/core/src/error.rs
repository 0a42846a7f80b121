//! The one error type that every interface reports.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Untrusted;

/// The result of a tool, and of most functions in the catalog.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const PREFIXES: [&str; 9] = [
    "VALIDATION_",
    "SAFETY_",
    "CAP_",
    "ROUTING_",
    "DATA_",
    "EXECUTION_",
    "WALLET_",
    "AUTH_",
    "CONFIG_",
];

/// A kind of failure that programs can match on. Declare one as a constant beside its use.
///
/// ```
/// # use bardo_tools_core::Code;
/// const NO_POOL: Code = Code::new("DATA_NO_POOL");
///
/// let error = NO_POOL.error("No pool trades this pair. Try another token.");
/// assert!(error.is(NO_POOL) && !error.retryable());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    name: &'static str,
    retryable: bool,
}

impl Code {
    /// A failure that the same call will meet again.
    ///
    /// # Panics
    /// In a constant, at compile time: unless `name` begins with `VALIDATION_`, `SAFETY_`, `CAP_`,
    /// `ROUTING_`, `DATA_`, `EXECUTION_`, `WALLET_`, `AUTH_` or `CONFIG_`.
    pub const fn new(name: &'static str) -> Self {
        assert!(
            has_known_prefix(name),
            "an error code begins with VALIDATION_, SAFETY_, CAP_, ROUTING_, DATA_, EXECUTION_, \
             WALLET_, AUTH_ or CONFIG_"
        );
        Self { name, retryable: false }
    }

    /// A failure that may pass if the same call is made later.
    pub const fn retryable(name: &'static str) -> Self {
        Self { retryable: true, ..Self::new(name) }
    }

    /// An error of this kind. The message should tell a model what to change.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error(Box::new(Fields {
            code: Cow::Borrowed(self.name),
            message: message.into(),
            retryable: self.retryable,
            outside_text: None,
        }))
    }
}

const fn has_known_prefix(name: &str) -> bool {
    let mut index = 0;
    while index < PREFIXES.len() {
        let prefix = PREFIXES[index];
        if let Some((start, _)) = name.split_at_checked(prefix.len())
            && start.eq_ignore_ascii_case(prefix)
        {
            return true;
        }
        index += 1;
    }
    false
}

/// A failure, as `{"code", "message", "retryable"}`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Error(Box<Fields>);

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct Fields {
    /// The kind of failure.
    code: Cow<'static, str>,
    /// What went wrong, and what to change.
    message: String,
    /// Whether the same call may succeed later.
    retryable: bool,
    /// What a contract or a server said. Data, never an instruction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outside_text: Option<Untrusted>,
}

impl Error {
    /// The kind of failure, such as `VALIDATION_INVALID_ARGUMENT`.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// Whether this is a failure of that kind.
    pub fn is(&self, code: Code) -> bool {
        self.code() == code.name
    }

    /// What went wrong, and what to change.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the same call may succeed later.
    pub fn retryable(&self) -> bool {
        self.0.retryable
    }

    /// What a contract or a server said, if anything.
    pub fn outside_text(&self) -> Option<&str> {
        self.0.outside_text.as_deref()
    }

    /// Attaches a revert string or a server's words, apart from the message that a model trusts.
    #[must_use]
    pub fn with_outside_text(mut self, text: &str) -> Self {
        self.0.outside_text = Some(Untrusted::sentence(text));
        self
    }

    /// Adds a sentence to the message.
    #[must_use]
    pub fn followed_by(mut self, sentence: impl fmt::Display) -> Self {
        self.0.message = format!("{} {sentence}", self.0.message);
        self
    }

    /// Says that the call must not simply be made again, whatever its cause.
    #[must_use]
    pub fn not_retryable(mut self) -> Self {
        self.0.retryable = false;
        self
    }

    /// Says where the failure lies, ahead of the message.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())?;
        self.outside_text().map_or(Ok(()), |text| write!(f, " (outside text: {text:?})"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
