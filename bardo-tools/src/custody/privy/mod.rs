//! A key that Privy holds.
//!
//! It is asked to sign whole transactions and typed data, never a bare hash, so that the wallet's
//! policies can read them. Only the signature is taken from its answer.

mod client;
mod verify;

use alloy_consensus::TxEip1559;
use alloy_primitives::{Address, Signature, U64, U128};
use alloy_sol_types::SolStruct;
use bardo_tools_core::Result;
use bardo_tools_runtime::permit2;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::{Map, Value, json};

use self::client::Client;
use super::missing;
use crate::config::PrivySettings;

#[derive(Debug)]
pub(super) struct Privy {
    address: Address,
    client: Box<Client>,
}

impl Privy {
    pub(super) fn new(settings: &PrivySettings) -> Result<Self> {
        let PrivySettings { app_id, app_secret, wallet_id, address, .. } = settings;
        let texts = [
            app_id.as_deref(),
            app_secret.as_ref().map(ExposeSecret::expose_secret),
            wallet_id.as_deref(),
        ];
        let texts = texts.map(|text| text.map(str::trim).filter(|text| !text.is_empty()));
        let ([Some(app_id), Some(app_secret), Some(wallet_id)], Some(address)) = (texts, address)
        else {
            let names = ["APP_ID", "APP_SECRET", "WALLET_ID"].into_iter().zip(texts);
            let unset = names.filter(|(_, text)| text.is_none()).map(|(name, _)| name);
            let unset = unset.chain(address.is_none().then_some("WALLET_ADDRESS"));
            let unset: Vec<_> = unset.map(|name| format!("BARDO_PRIVY_{name}")).collect();
            return Err(missing(format!("For Privy, the owner must set {}.", unset.join(", "))));
        };
        let client = Box::new(Client::new(app_id, app_secret, wallet_id, settings)?);
        Ok(Self { address: **address, client })
    }

    pub(super) fn address(&self) -> Address {
        self.address
    }

    pub(super) async fn sign_transaction(&self, asked: &TxEip1559) -> Result<Signature> {
        let transaction = json!({
            "type": 2,
            "chain_id": asked.chain_id,
            "nonce": asked.nonce,
            "to": asked.to,
            "value": asked.value,
            "data": asked.input,
            "gas_limit": U64::from(asked.gas_limit),
            "max_fee_per_gas": U128::from(asked.max_fee_per_gas),
            "max_priority_fee_per_gas": U128::from(asked.max_priority_fee_per_gas),
        });
        let params = json!({ "transaction": transaction });
        let raw = self.client.call("eth_signTransaction", params, "signed_transaction").await?;
        verify::transaction(asked, &raw, self.address)
    }

    pub(super) async fn sign_permit(
        &self,
        permit: &(impl SolStruct + Serialize),
        chain_id: u64,
        permit2: Address,
    ) -> Result<Signature> {
        let params = json!({ "typed_data": typed_data(permit, chain_id, permit2) });
        let signature = self.client.call("eth_signTypedData_v4", params, "signature").await?;
        verify::permit(permit2::signing_hash(permit, chain_id, permit2), &signature, self.address)
    }
}

/// The types are read off the string that is hashed, so that the two cannot disagree.
fn typed_data<T: SolStruct + Serialize>(permit: &T, chain_id: u64, permit2: Address) -> Value {
    let domain = "EIP712Domain(string name,uint256 chainId,address verifyingContract)";
    let declared = format!("{domain}{}", T::eip712_encode_type());
    let describe = |(name, fields): (&str, &str)| {
        let fields = fields.split(',').filter_map(|field| field.split_once(' '));
        let fields = fields.map(|(kind, name)| json!({ "name": name, "type": kind }));
        (name.to_owned(), fields.collect())
    };
    let types = declared.split(')').filter_map(|declaration| declaration.split_once('('));
    json!({
        "domain": { "name": "Permit2", "chainId": chain_id, "verifyingContract": permit2 },
        "types": types.map(describe).collect::<Map<String, Value>>(),
        "primary_type": T::NAME,
        "message": permit,
    })
}
