//! Credentials, and what each opens.

mod access;
mod issuer;
mod keys;
mod lapses;
mod oauth;
mod outsiders;
pub(crate) mod siwe;

use std::sync::Arc;

use bardo_tools::keys::{Issued, Keys};
use bardo_tools::runtime::Store;
use bardo_tools_testkit::{Devnet, until};
use secrecy::ExposeSecret;
use serde_json::json;

use crate::client::{Client, answer, envelope, error};
use crate::process::Process;

pub(crate) const TOKEN: &str = "the-owners-token";
const NO_CHAINS: &str = "public_endpoints = false\n";
pub(crate) const NO_RATES: &str =
    "[server.limits]\nrate = 0\noutsider_rate = 0\nanonymous_rate = 0\n";

/// The program with every tool, the owner's token and a wallet, reaching the devnet at `rpc_url`.
fn serve(devnet: &Devnet, rpc_url: &str, config: &str) -> Process {
    Process::start(&format!("{}\n{NO_RATES}{config}", devnet.config_toml(rpc_url)), |command| {
        command.env("BARDO_AUTH_TOKEN", TOKEN).env("BARDO_PROFILE", "development")
    })
}

/// The keys in a server's home, as the owner's CLI opens them.
fn keys_of(server: &Process) -> Keys {
    Keys::new(Arc::new(Store::new(None, Some(server.home())).unwrap()))
}

impl Client {
    fn holding(&self, credential: &str) -> Self {
        let mut client = self.clone();
        client.key = credential.to_owned();
        client
    }

    fn holding_key(&self, key: &Issued) -> Self {
        self.holding(key.secret.expose_secret())
    }

    /// The status of a request with its credential, and the reason if that is refused.
    async fn knock(&self) -> (u16, String) {
        until(async || {
            let (status, body) = answer(self.post().json(&envelope("ListTasks", json!({})))).await;
            (status != 429).then(|| (status, body["error"].to_string()))
        })
        .await
    }

    async fn until_status(&self, status: u16) {
        until(async || (self.knock().await.0 == status).then_some(())).await;
    }

    /// The code that a call fails with, or nothing if it succeeds.
    async fn failure(&self, tool: &str, arguments: serde_json::Value) -> String {
        error(&self.call(tool, arguments).await)["code"].as_str().unwrap_or_default().to_owned()
    }
}
