//! A payer who can also sign what no official client would.

use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use alloy_sol_types::{SolStruct, eip712_domain, sol};
use bardo_tools::prelude::{Address, B256, Bytes, U256};
use bardo_tools::runtime::clock;
use bardo_tools_testkit::Devnet;
use serde_json::{Value, from_value, json};

sol! {
    struct TransferWithAuthorization {
        address from;
        address to;
        uint256 value;
        uint256 validAfter;
        uint256 validBefore;
        bytes32 nonce;
    }

    struct CancelAuthorization {
        address authorizer;
        bytes32 nonce;
    }

    function cancelAuthorization(address authorizer, bytes32 nonce, bytes signature);
}

pub(super) struct Wallet(PrivateKeySigner);

impl Wallet {
    pub(super) fn of(key: B256) -> Self {
        Self(PrivateKeySigner::from_bytes(&key).unwrap())
    }

    pub(super) fn address(&self) -> Address {
        self.0.address()
    }

    /// A version 2 payment of `offer`, signed after `edit` has changed it.
    pub(super) fn pay(
        &self,
        offer: &Value,
        edit: impl FnOnce(&mut TransferWithAuthorization),
    ) -> Value {
        let mut transfer = TransferWithAuthorization {
            from: self.address(),
            to: from_value(offer["payTo"].clone()).unwrap(),
            value: from_value(offer["amount"].clone()).unwrap(),
            validAfter: U256::ZERO,
            validBefore: U256::from(clock::now() + 3600),
            nonce: rand::random::<[u8; 32]>().into(),
        };
        edit(&mut transfer);
        let authorization = json!({
            "from": transfer.from,
            "to": transfer.to,
            "value": transfer.value.to_string(),
            "validAfter": transfer.validAfter.to_string(),
            "validBefore": transfer.validBefore.to_string(),
            "nonce": transfer.nonce,
        });
        let payload =
            json!({ "authorization": authorization, "signature": self.sign(offer, &transfer) });
        json!({ "x402Version": 2, "accepted": offer, "payload": payload })
    }

    /// Withdraws a payment's authorisation on the chain.
    pub(super) async fn cancel(&self, devnet: &Devnet, payment: &Value) {
        let (authorizer, nonce) = (self.address(), nonce_of(payment));
        let signature = self.sign(&payment["accepted"], &CancelAuthorization { authorizer, nonce });
        let cancel = cancelAuthorizationCall { authorizer, nonce, signature };
        devnet.admin().execute(devnet.token("USDC"), cancel).await.unwrap();
    }

    fn sign(&self, offer: &Value, message: &impl SolStruct) -> Bytes {
        let text = |field: &str| offer["extra"][field].as_str().unwrap().to_owned();
        let domain = eip712_domain! {
            name: text("name"),
            version: text("version"),
            chain_id: bardo_tools_devnet::CHAIN_ID,
            verifying_contract: from_value(offer["asset"].clone()).unwrap(),
        };
        self.0.sign_hash_sync(&message.eip712_signing_hash(&domain)).unwrap().as_bytes().into()
    }
}

pub(super) fn nonce_of(payment: &Value) -> B256 {
    from_value(payment["payload"]["authorization"]["nonce"].clone()).unwrap()
}
