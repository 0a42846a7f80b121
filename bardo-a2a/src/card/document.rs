//! JSON that stays the same while the server runs.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::response;

/// Serialised once, and cacheable by clients.
#[derive(Clone, Debug)]
pub(super) struct Document {
    body: Bytes,
    etag: String,
}

impl Document {
    pub(super) fn new(content: impl Serialize) -> Self {
        let body = Bytes::from(serde_json::to_vec(&content).expect("a card is JSON"));
        Self { etag: format!("\"{:.32x}\"", Sha256::digest(&body)), body }
    }

    pub(super) fn route(self) -> MethodRouter {
        get(async |State(document): State<Self>, head: Parts| document.answer(&head))
            .with_state(self)
    }

    pub(super) fn answer(self, request: &Parts) -> Response {
        let held = request.headers.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
        let response = if held.is_some_and(|tags| tags.contains(&self.etag)) {
            StatusCode::NOT_MODIFIED.into_response()
        } else {
            response::json(self.body)
        };
        let caching = [(ETAG, &*self.etag), (CACHE_CONTROL, "max-age=300"), (VARY, "A2A-Version")];
        (caching, response).into_response()
    }
}
