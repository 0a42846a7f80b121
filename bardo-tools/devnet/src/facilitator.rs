//! An x402 facilitator that settles EIP-3009 payments on the devnet's USDC.

use std::net::Ipv4Addr;
use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, U256, address};
use alloy_sol_types::{SolCall, sol};
use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::error::{At, Error, Result};
use crate::{Admin, CHAIN_ID, Devnet};

sol! {
    function transferWithAuthorization(
        address from, address to, uint256 value, uint256 validAfter, uint256 validBefore,
        bytes32 nonce, bytes signature
    );
}

/// Pays the gas. It is none of the accounts, so it takes none of their nonces.
const SENDER: Address = address!("0x0000000000000000000000000000000000000402");

/// Serves `/supported`, `/verify` and `/settle` of x402 version 2 on loopback, until it is dropped.
#[derive(Debug)]
pub struct Facilitator {
    url: String,
    wallet: Address,
    serving: JoinHandle<()>,
}

impl Facilitator {
    /// Starts one for `devnet`, on any free port.
    pub async fn start(devnet: &Devnet) -> Result<Self> {
        let admin = Admin::connect(devnet.info().clone()).await?;
        admin.set_balance(SENDER, U256::ONE << 100).await?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.at("a loopback port")?;
        let url = format!("http://{}", listener.local_addr().at("a loopback port")?);
        let routes = Router::new()
            .route("/supported", get(supported))
            .route("/verify", post(verify))
            .route("/settle", post(settle))
            .with_state(Arc::new(admin));
        let serving = tokio::spawn(async { _ = axum::serve(listener, routes).await });
        Ok(Self { url, wallet: devnet.account(0).address, serving })
    }

    /// Where it listens.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The table of `golem.toml` under which a server is paid through it, into the devnet's wallet.
    pub fn config_toml(&self) -> String {
        format!("[server.x402]\nfacilitator = \"{}\"\npay_to = \"{}\"\n", self.url, self.wallet)
    }
}

impl Drop for Facilitator {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    payment_payload: Payment,
    payment_requirements: Requirements,
}

#[derive(Deserialize)]
struct Payment {
    payload: Signed,
}

#[derive(Deserialize)]
struct Signed {
    authorization: Authorization,
    signature: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authorization {
    from: Address,
    to: Address,
    value: U256,
    valid_after: U256,
    valid_before: U256,
    nonce: B256,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Requirements {
    scheme: String,
    network: String,
    amount: U256,
    asset: Address,
    pay_to: Address,
}

impl Request {
    fn payer(&self) -> Address {
        self.payment_payload.payload.authorization.from
    }

    /// The call that pays, if the token would take it now. An error is the reason in x402's words.
    async fn rehearse(&self, admin: &Admin) -> Result<transferWithAuthorizationCall, &'static str> {
        let Signed { authorization: signed, signature } = &self.payment_payload.payload;
        let wanted = &self.payment_requirements;
        let usdc = admin.info.token("USDC");
        if wanted.scheme != "exact" || wanted.network != network() {
            return Err("unsupported_scheme");
        }
        if (usdc, signed.to, signed.value) != (wanted.asset, wanted.pay_to, wanted.amount) {
            return Err("invalid_payment_requirements");
        }
        let call = transferWithAuthorizationCall {
            from: signed.from,
            to: signed.to,
            value: signed.value,
            validAfter: signed.valid_after,
            validBefore: signed.valid_before,
            nonce: signed.nonce,
            signature: signature.clone(),
        };
        let request = json!({ "to": usdc, "input": Bytes::from(call.abi_encode()) });
        // On an idle devnet, the latest block's time is long past.
        match admin.command("eth_call", (request, "pending")).await {
            Ok(()) => Ok(call),
            Err(Error::Rpc { message, .. }) if message.contains("signature") => {
                Err("invalid_exact_evm_payload_signature")
            }
            Err(Error::Rpc { message, .. }) if message.contains("exceeds balance") => {
                Err("insufficient_funds")
            }
            Err(_) => Err("invalid_transaction_state"),
        }
    }
}

fn network() -> String {
    format!("eip155:{CHAIN_ID}")
}

async fn supported() -> Json<Value> {
    let kind = json!({ "x402Version": 2, "scheme": "exact", "network": network() });
    Json(json!({ "kinds": [kind], "extensions": [], "signers": { "eip155:*": [SENDER] } }))
}

async fn verify(State(admin): State<Arc<Admin>>, Json(request): Json<Request>) -> Json<Value> {
    let reason = request.rehearse(&admin).await.err();
    Json(json!({ "isValid": reason.is_none(), "invalidReason": reason, "payer": request.payer() }))
}

async fn settle(State(admin): State<Arc<Admin>>, Json(request): Json<Request>) -> Json<Value> {
    let settling = async {
        let call = request.rehearse(&admin).await?;
        match admin.send(SENDER, admin.info.token("USDC"), call, U256::ZERO).await {
            Ok(receipt) => Ok(receipt.transaction_hash.to_string()),
            Err(Error::Reverted { .. }) => Err("invalid_transaction_state"),
            Err(_) => Err("settlement_pending"),
        }
    };
    let outcome = settling.await;
    Json(json!({
        "success": outcome.is_ok(),
        "errorReason": outcome.as_ref().err(),
        "transaction": outcome.as_deref().unwrap_or_default(),
        "network": network(),
        "payer": request.payer(),
    }))
}
