//! The JSON-RPC 2.0 envelope.
//!
//! jsonrpsee's own transport would drop a request without an id, and has no event streams.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::{Kind, RpcError};
use crate::wire::Dialect;

const MAX_DEPTH: usize = 64;

#[derive(Deserialize)]
pub(super) struct Request<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) method: Cow<'a, str>,
    /// Absent for a notification; `null` counts as an id.
    #[serde(borrow, default, deserialize_with = "present")]
    pub(super) id: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) params: Option<&'a RawValue>,
}

fn present<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

impl<'a> Request<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, RpcError> {
        let invalid = |message| Err(Kind::InvalidRequest.error(message));
        if is_too_deep(body) {
            return invalid(format!("A request may nest at most {MAX_DEPTH} levels."));
        }
        let text = str::from_utf8(body).map_err(|_| Kind::Parse.error("The body is not UTF-8."))?;
        let text = text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
        let request = serde_json::from_str::<Self>(text);
        if let Err(error) = &request
            && let Err(error) = match error.classify() {
                // It may have stopped at a wrong type, short of a fault in the syntax.
                Category::Data => {
                    serde_json::from_str::<&RawValue>(text).map(drop).map_err(|e| e.to_string())
                }
                _ => Err(error.to_string()),
            }
        {
            return Err(Kind::Parse.error(format!("The body is not JSON: {error}.")));
        }
        let is_id = |id: &RawValue| !id.get().starts_with(['{', '[', 't', 'f']);
        match request {
            _ if text.starts_with('[') => invalid("Send one request at a time, not a batch.".into()),
            Ok(request) if request.jsonrpc == "2.0" && request.id.is_none_or(is_id) => Ok(request),
            _ => invalid(
                r#"A request needs "jsonrpc": "2.0", a "method", and a string or a number as "id"."#
                    .into(),
            ),
        }
    }
}

fn is_too_deep(json: &[u8]) -> bool {
    // Counting is many times faster than following strings, and settles nearly every request.
    if json.iter().filter(|byte| matches!(byte, b'{' | b'[')).count() <= MAX_DEPTH {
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

pub(super) fn success(id: &RawValue, result: &impl Serialize) -> String {
    response(id, "result", result)
}

pub(super) fn failure(id: &RawValue, error: RpcError, dialect: Dialect) -> String {
    response(id, "error", &error.into_object(dialect))
}

fn response(id: &RawValue, field: &str, value: &impl Serialize) -> String {
    let value = serde_json::to_string(value).expect("the model is JSON");
    format!(r#"{{"jsonrpc":"2.0","id":{id},"{field}":{value}}}"#)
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
