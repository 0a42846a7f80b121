//! The service that checks signatures and puts payments on the chain. It proves nothing.

use bardo_tools::runtime::http;
use bardo_tools::runtime::rpc::SecretUrl;
use bardo_tools::{Code, Error, Result};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use crate::settings::{X402Settings, invalid};

const UNAVAILABLE: Code = Code::retryable("EXECUTION_FACILITATOR_UNAVAILABLE");
const NO_FUNDS: Code = Code::new("AUTH_PAYMENT_INSUFFICIENT_FUNDS");
const BAD_SIGNATURE: Code = Code::new("AUTH_PAYMENT_INVALID_SIGNATURE");
const REFUSED: Code = Code::new("AUTH_PAYMENT_REFUSED");
pub(super) const NOT_SETTLED: Code = Code::new("AUTH_PAYMENT_SETTLEMENT_FAILED");
pub(super) const SETTLEMENT_PENDING: &str = "settlement_pending";
const MAX_ANSWER_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Facilitator {
    url: SecretUrl,
    token: Option<SecretString>,
    client: reqwest::Client,
}

/// A `VerifyResponse` or a `SettleResponse`, which may come under any HTTP status.
#[derive(Deserialize)]
struct Word {
    #[serde(alias = "isValid")]
    success: bool,
    #[serde(rename = "errorReason", alias = "invalidReason")]
    reason: Option<String>,
}

impl Facilitator {
    pub(super) fn new(settings: &X402Settings) -> Result<Self> {
        let url = settings.facilitator.clone();
        if !url.is_secure() {
            return Err(invalid("`facilitator` must begin with https://, or be on loopback."));
        }
        let (client, token) = (url.client(settings.timeout())?, settings.facilitator_token.clone());
        Ok(Self { url, token, client })
    }

    /// Whether the payment would go through now. This moves nothing.
    pub(super) async fn verify(&self, request: &Value) -> Result<()> {
        let word = self.ask("verify", request).await.ok_or_else(|| {
            UNAVAILABLE.error("The payment cannot be checked just now. Nothing was charged.")
        })?;
        let reason = word.reason.unwrap_or_default();
        let error = match () {
            () if word.success => return Ok(()),
            () if reason.contains("insufficient") => NO_FUNDS.error("The payer lacks the USDC."),
            () if reason.contains("signature") => {
                BAD_SIGNATURE.error("The payer did not sign this authorisation.")
            }
            () => REFUSED.error("The facilitator refuses the payment."),
        };
        Err(error.with_outside_text(&self.scrub(&reason)))
    }

    /// Hands the payment over. Gives the facilitator's refusal, if it clearly made one.
    pub(super) async fn settle(&self, request: &Value) -> Option<Error> {
        let word = self.ask("settle", request).await.filter(|word| !word.success)?;
        let reason = word.reason.unwrap_or_default();
        let error = NOT_SETTLED.error("The facilitator did not settle the payment.");
        (reason != SETTLEMENT_PENDING).then(|| error.with_outside_text(&self.scrub(&reason)))
    }

    async fn ask(&self, route: &str, body: &Value) -> Option<Word> {
        let mut url = self.url.expose().clone();
        url.set_path(&format!("{}/{route}", url.path().trim_end_matches('/')));
        let mut request = self.client.post(url).json(body);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.expose_secret().trim());
        }
        let mut status = None;
        let asking = async {
            // reqwest's errors hold the URL, so they go nowhere.
            let response = request.send().await.ok()?;
            status = Some(response.status().as_u16());
            serde_json::from_slice(&http::body(response, MAX_ANSWER_BYTES).await.ok()??).ok()
        };
        let word = asking.await;
        if word.is_none() {
            tracing::warn!(route, status, "the facilitator gave no usable answer");
        }
        word
    }

    /// Its words go to strangers.
    fn scrub(&self, text: &str) -> String {
        let token = self.token.as_ref().map(|token| token.expose_secret().trim());
        let text = self.url.scrub(text);
        token.map_or_else(|| text.clone(), |token| text.replace(token, "***"))
    }
}
