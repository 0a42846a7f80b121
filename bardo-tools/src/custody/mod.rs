//! Who holds the key. Nothing is signed without a [`Capability`], which only the pipeline mints.

use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, Signature};
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use bardo_tools_core::plan::Call;
use bardo_tools_core::{Code, Result};
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::permit2::{self, PermitSingle, SignedPermit};
use secrecy::ExposeSecret;

use crate::config::{WalletSettings, invalid};
use crate::{Capability, CustodyConfig};

const SIGNING_FAILED: Code = Code::new("WALLET_SIGNING_FAILED");

/// The wallet, and the means to sign for it.
#[derive(Debug)]
pub struct Custody {
    key: PrivateKeySigner,
}

/// A transaction, ready to broadcast.
#[derive(Clone, Debug)]
pub struct SignedTransaction {
    /// Its hash.
    pub hash: B256,
    /// Its EIP-2718 encoding.
    pub raw: Bytes,
}

impl Custody {
    /// The custody that was chosen, if the settings describe it. Dials nothing.
    pub(crate) fn new(choice: &CustodyConfig, settings: &WalletSettings) -> Result<Option<Self>> {
        let local = matches!(choice, CustodyConfig::FromSettings | CustodyConfig::LocalKey);
        let Some(key) = settings.private_key.as_ref().filter(|_| local) else { return Ok(None) };
        let key = key.expose_secret().trim().parse();
        let key = key.map_err(|_| invalid("The wallet's private key is not 64 hex digits."))?;
        Ok(Some(Self { key }))
    }

    /// The account that holds the funds.
    pub fn wallet(&self) -> Address {
        self.key.address()
    }

    /// The account that signs transactions and pays for their gas.
    pub fn sender(&self) -> Address {
        self.key.address()
    }

    /// `local_key`, `embedded` or `delegation`.
    pub fn kind(&self) -> &'static str {
        "local_key"
    }

    /// The transactions from the [`sender`](Self::sender) that make the wallet's calls. A sender
    /// other than the wallet must make them all in one.
    pub(crate) fn transactions(&self, _chain: &ChainSpec, calls: Vec<Call>) -> Result<Vec<Call>> {
        Ok(calls)
    }

    /// Signs one Permit2 allowance.
    pub async fn sign_permit(
        &self,
        capability: Capability,
        permit: PermitSingle,
        permit2: Address,
    ) -> Result<SignedPermit> {
        let signature =
            self.sign(permit2::signing_hash(&permit, capability.chain_id(), permit2))?;
        Ok(SignedPermit { permit, signature: signature.as_bytes().into() })
    }

    /// Signs one transaction, for the capability's chain.
    pub async fn sign_transaction(
        &self,
        capability: Capability,
        transaction: TxEip1559,
    ) -> Result<SignedTransaction> {
        let transaction = TxEip1559 { chain_id: capability.chain_id(), ..transaction };
        let signature = self.sign(transaction.signature_hash())?;
        let signed = TxEnvelope::from(transaction.into_signed(signature));
        Ok(SignedTransaction { hash: *signed.tx_hash(), raw: signed.encoded_2718().into() })
    }

    fn sign(&self, hash: B256) -> Result<Signature> {
        self.key.sign_hash_sync(&hash).map_err(|_| SIGNING_FAILED.error("The key could not sign."))
    }
}
