//! Establishes who is calling. What that caller may do is for [`Caller`] to say.

use std::sync::Arc;

use axum::Router;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderValue};
use bardo_tools::config::Environment;
use bardo_tools::{Caller, Code, Error, Result, Rights, ToolRegistry};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const REQUIRED: Code = Code::new("AUTH_REQUIRED");
const INVALID: Code = Code::new("AUTH_INVALID_CREDENTIAL");

/// The `[server.auth]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct AuthSettings {
    /// A bearer token that opens the whole profile.
    pub token: Option<SecretString>,
}

impl AuthSettings {
    pub(crate) fn apply(&mut self, environment: &Environment) -> Result<()> {
        environment.set("BARDO_AUTH_TOKEN", &mut self.token)
    }
}

/// Why a request has no caller. It is answered with 401, or with 503 if the error is retryable.
#[derive(Debug)]
pub(crate) struct Challenge {
    pub(crate) error: Error,
    /// The value of `WWW-Authenticate`.
    pub(crate) header: HeaderValue,
}

/// One way to authenticate, as each version of the Agent Card spells it.
#[derive(Debug)]
pub(crate) struct Scheme {
    /// Its key in `securitySchemes`, and its entry in the oldest card's `authentication.schemes`.
    pub(crate) name: &'static str,
    /// The `SecurityScheme` of A2A 1.0.
    pub(crate) v1: Value,
    /// The OpenAPI form that A2A 0.3 uses.
    pub(crate) v0_3: Value,
}

/// The credentials that the server accepts.
#[derive(Debug)]
pub(crate) struct Auth {
    token_hash: [u8; 32],
    owner: Caller,
}

impl Auth {
    /// Also returns the key that it made, if no credential is configured.
    ///
    /// `_origin` is where callers reach the server, such as `https://tools.example.com`.
    pub(crate) async fn new(
        settings: AuthSettings,
        _registry: &ToolRegistry,
        _origin: &str,
    ) -> Result<(Self, Option<SecretString>)> {
        let made = settings.token.is_none();
        let token = settings.token.unwrap_or_else(|| {
            let secret = BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
            format!("bardo_write_{secret}").into()
        });
        let auth = Self {
            token_hash: Sha256::digest(token.expose_secret().trim()).into(),
            owner: Caller::remote("token", Rights::Write),
        };
        Ok((auth, made.then_some(token)))
    }

    /// Runs on every request, so the usual case should touch neither the store nor the network.
    pub(crate) async fn authenticate(&self, headers: &HeaderMap) -> Result<Caller, Challenge> {
        let token = bearer(headers).ok_or_else(|| Challenge {
            error: REQUIRED.error("Send the header `Authorization: Bearer <key>`."),
            header: HeaderValue::from_static("Bearer"),
        })?;
        if Sha256::digest(token).ct_eq(&self.token_hash).into() {
            return Ok(self.owner.clone());
        }
        Err(Challenge {
            error: INVALID.error("This server does not know that key."),
            header: HeaderValue::from_static(r#"Bearer error="invalid_token""#),
        })
    }

    /// The enabled schemes. Any one of them is enough.
    pub(crate) fn schemes(&self) -> Vec<Scheme> {
        vec![Scheme {
            name: "bearer",
            v1: json!({ "httpAuthSecurityScheme": { "scheme": "bearer" } }),
            v0_3: json!({ "type": "http", "scheme": "bearer" }),
        }]
    }

    /// Routes that need no credential, such as a sign-in. The server limits their rate by address,
    /// and the size and the time of their bodies.
    pub(crate) fn routes(self: &Arc<Self>) -> Router {
        Router::new()
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
