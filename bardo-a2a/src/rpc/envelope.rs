//! Reads the JSON-RPC 2.0 envelope of a request.
//!
//! jsonrpsee's `Request` needs an id, which A2A's own example leaves out. It also fails as a whole,
//! so a faulty request could not be answered under its id.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::model::{Kind, RpcError};

const MAX_DEPTH: usize = 64;

/// A JSON object that may be a request. Its fields take anything, so that even a faulty one is
/// answered under its id.
#[derive(Deserialize)]
pub(super) struct Request<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) id: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl<'a> Request<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, RpcError> {
        let invalid = |message: &str| Err(Kind::InvalidRequest.error(message));
        if is_too_deep(body) {
            return invalid(&format!("A request may nest at most {MAX_DEPTH} levels."));
        }
        let text = str::from_utf8(body).map_err(|_| Kind::Parse.error("The body is not UTF-8."))?;
        let text = text.trim_start_matches('\u{feff}').trim_ascii_start();
        match serde_json::from_str::<Self>(text).ok().filter(|_| text.starts_with('{')) {
            Some(Self { id: Some(id), .. }) if id.get().starts_with(['{', '[', 't', 'f']) => {
                invalid("`id` must be a string or a number.")
            }
            Some(request) => Ok(request),
            None => match serde_json::from_str::<IgnoredAny>(text) {
                Ok(_) => invalid("Send one request at a time, as an object with each field once."),
                Err(error) => Err(Kind::Parse.error(format!("The body is not JSON: {error}."))),
            },
        }
    }

    pub(super) fn method(&self) -> Result<Cow<'a, str>, RpcError> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        let method = self.method.filter(|_| self.jsonrpc.is_some_and(|v| v.get() == r#""2.0""#));
        let name = method.and_then(|method| serde_json::from_str::<Name<'a>>(method.get()).ok());
        let message = r#"A request needs "jsonrpc": "2.0" and a "method"."#;
        name.map(|name| name.0).ok_or_else(|| Kind::InvalidRequest.error(message))
    }

    /// The text of an object.
    pub(super) fn params(&self) -> Result<Option<&'a str>, RpcError> {
        match self.params.map(RawValue::get) {
            Some(json) if !json.starts_with('{') => {
                Err(RpcError::params("`params` must be an object."))
            }
            params => Ok(params),
        }
    }
}

fn is_too_deep(json: &[u8]) -> bool {
    // Counting is many times faster than following strings, and settles nearly every request.
    // A sum of bytes is what the compiler vectorises best.
    let opened =
        |run: &[u8]| run.iter().map(|byte| u8::from(matches!(byte, b'{' | b'['))).sum::<u8>();
    if json.chunks(128).map(|run| usize::from(opened(run))).sum::<usize>() <= MAX_DEPTH {
        return false;
    }
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, json.iter());
    while depth <= MAX_DEPTH
        && let Some(byte) = bytes.next()
    {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth > MAX_DEPTH
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_counts_brackets_outside_strings() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(!is_too_deep(format!("[{0},{0}]", nested(MAX_DEPTH - 1)).as_bytes()));
        assert!(is_too_deep(nested(MAX_DEPTH + 1).as_bytes()));
        assert!(!is_too_deep(format!(r#"["\"{}"]"#, "{".repeat(1000)).as_bytes()));
        assert!(is_too_deep(format!(r#"["\\",{}]"#, nested(MAX_DEPTH)).as_bytes()));
    }
}
