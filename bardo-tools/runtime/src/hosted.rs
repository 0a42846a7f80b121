//! A vendor's JSON API, at a URL from the address book or from the owner.

use std::sync::OnceLock;
use std::time::Duration;

use bardo_tools::{Code, Error, Result};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::http;
use crate::rpc::SecretUrl;

const NO_API: Code = Code::new("CONFIG_API_MISSING");
const UNANSWERED: Code = Code::retryable("DATA_API_UNAVAILABLE");
const REFUSED: Code = Code::new("DATA_API_REFUSED");

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// Real answers are under 2 KB.
const MAX_ANSWER_BYTES: usize = 64 * 1024;

/// One chain's way to one vendor. Without a URL it dials nothing.
#[derive(Debug)]
pub struct HostedApi {
    chain: String,
    setting: &'static str,
    url: Option<SecretUrl>,
    client: OnceLock<Client>,
}

impl HostedApi {
    pub(crate) fn new(chain: &str, setting: &'static str, url: Option<SecretUrl>) -> Result<Self> {
        if url.as_ref().is_some_and(|url| !url.is_secure()) {
            let message =
                format!("`{setting}` must begin with https://, unless it is on loopback.");
            return Err(Code::INVALID_CONFIG.error(message));
        }
        Ok(Self { chain: chain.to_owned(), setting, url, client: OnceLock::new() })
    }

    /// Fails if the chain has no such API.
    pub fn check_configured(&self) -> Result<()> {
        self.url().map(drop)
    }

    /// Asks for `name`, below the base URL.
    pub async fn get<T: DeserializeOwned>(
        &self,
        name: &str,
        query: &[(&str, String)],
    ) -> Result<T> {
        self.answer(self.request(Method::GET, name, query)?).await
    }

    /// Posts to `name`. After a retryable error it is unknown whether the body was taken.
    pub async fn post<T: DeserializeOwned>(&self, name: &str, body: &impl Serialize) -> Result<T> {
        self.answer(self.request(Method::POST, name, &[])?.json(body)).await
    }

    fn url(&self) -> Result<&SecretUrl> {
        let Self { chain, setting, .. } = self;
        self.url.as_ref().ok_or_else(|| {
            NO_API.error(format!(
                "{chain} has no `{setting}`. Use another chain, or have the owner set it under \
                 [chains.{chain}]."
            ))
        })
    }

    fn request(
        &self,
        method: Method,
        name: &str,
        query: &[(&str, String)],
    ) -> Result<RequestBuilder> {
        let base = self.url()?;
        let mut url = base.expose().clone();
        url.set_path(&format!("{}/{name}", url.path().trim_end_matches('/')));
        for (key, value) in query {
            url.query_pairs_mut().append_pair(key, value);
        }
        if let Some(client) = self.client.get() {
            return Ok(client.request(method, url));
        }
        let client = base.client(TIME_LIMIT)?;
        Ok(self.client.get_or_init(|| client).request(method, url))
    }

    async fn answer<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        // reqwest's errors hold the URL.
        let lost = |_| self.error(UNANSWERED, "did not answer");
        let response = request.send().await.map_err(lost)?;
        let (status, url) = (response.status(), self.url()?);
        let body = http::body(response, MAX_ANSWER_BYTES).await.map_err(lost)?;
        let body = body.ok_or_else(|| self.error(UNANSWERED, "gave too long an answer"))?;
        if !status.is_success() {
            let may_pass = status.is_server_error()
                || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
            let code = if may_pass { UNANSWERED } else { REFUSED };
            let error = self.error(code, &format!("answered {}", status.as_u16()));
            return Err(error.with_outside_text(&url.scrub(&String::from_utf8_lossy(&body))));
        }
        serde_json::from_slice(&body).map_err(|cause| {
            self.error(UNANSWERED, "gave a malformed answer")
                .with_outside_text(&url.scrub(&cause.to_string()))
        })
    }

    fn error(&self, code: Code, what: &str) -> Error {
        code.error(format!("The `{}` of {} {what}.", self.setting, self.chain))
    }
}

#[cfg(test)]
mod tests {
    use crate::ChainSpec;

    /// Resolving only parses: nothing here is dialled.
    #[test]
    fn a_fork_on_this_machine_inherits_no_vendor() {
        let resolve = |toml| ChainSpec::resolve("ethereum", toml::from_str(toml).unwrap(), &[]);
        let has_apis = |toml| {
            let spec = resolve(toml).unwrap();
            [spec.uniswapx_api, spec.across_api].map(|api| api.check_configured().is_ok())
        };
        assert_eq!(has_apis(""), [true, true]);
        assert_eq!(has_apis("rpc = ['http://localhost:1']"), [false, false]);
        let own = "rpc = ['http://localhost:1']\nacross_api = 'http://localhost:2'";
        assert_eq!(has_apis(own), [false, true]);
        assert!(resolve("across_api = 'http://example.com'").is_err());
    }
}
