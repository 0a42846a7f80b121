//! A stand-in for an authorization server, which signs whatever a test asks for.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use bardo_tools::runtime::clock;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub(super) struct Issuer {
    pub(super) url: String,
    pub(super) published: Arc<Mutex<Published>>,
    key: EncodingKey,
}

pub(super) struct Published {
    pub(super) metadata: Value,
    pub(super) keys: Vec<Value>,
    pub(super) fetches: u64,
}

impl Issuer {
    pub(super) const KEY_ID: &str = "signing";

    pub(super) async fn start() -> Self {
        type Shared = State<Arc<Mutex<Published>>>;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let key = EncodingKey::from_ec_der(&pair.serialize_der());
        let mut jwk = json!(Jwk::from_encoding_key(&key, Algorithm::ES256).unwrap());
        jwk["kid"] = Self::KEY_ID.into();
        let published = Arc::new(Mutex::new(Published {
            metadata: json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }),
            keys: vec![json!({ "kty": "of the future", "use": 1 }), jwk],
            fetches: 0,
        }));
        let metadata = async |State(published): Shared| Json(published.lock().metadata.clone());
        let keys = async |State(published): Shared| {
            published.lock().fetches += 1;
            Json(json!({ "keys": published.lock().keys }))
        };
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(metadata))
            .route("/keys", get(keys))
            .with_state(Arc::clone(&published));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, published, key }
    }

    pub(super) fn config(&self) -> String {
        format!("[server.auth.oauth]\nissuer = '{}'\n", self.url)
    }

    /// Those of a good token.
    pub(super) fn claims(&self, audience: &str, scope: &str) -> Value {
        json!({
            "iss": self.url, "aud": audience, "sub": "alice", "client_id": "desk",
            "exp": clock::now() + 3_600, "scope": scope,
        })
    }

    pub(super) fn sign(&self, claims: &Value) -> String {
        self.sign_as(Self::KEY_ID, claims)
    }

    pub(super) fn sign_as(&self, key_id: &str, claims: &Value) -> String {
        let header = Header { kid: Some(key_id.into()), ..Header::new(Algorithm::ES256) };
        jsonwebtoken::encode(&header, claims, &self.key).unwrap()
    }
}
