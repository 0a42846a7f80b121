//! Who holds the key. Nothing is signed without a [`Capability`], which only the pipeline mints.

mod choice;
pub(crate) mod delegation;
mod keystore;
mod local;
mod privy;

use std::fmt::Display;
use std::path::Path;

use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes};
use alloy_sol_types::SolStruct;
use bardo_tools_core::plan::Call;
use bardo_tools_core::text::may_hold_key;
use bardo_tools_core::{Code, Error, Result};
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::permit2::{self, PermitSingle, SignedPermit};
use bardo_tools_runtime::uniswapx::ExclusiveDutchOrder;
use serde::Serialize;

use self::delegation::Delegations;
pub use self::keystore::Keystore;
use self::local::LocalKey;
use self::privy::Privy;
use crate::Capability;
use crate::config::{invalid, read_text};

/// The wallet, and the means to sign for it.
#[derive(Debug)]
pub struct Custody {
    key: Key,
    /// With these, the key is a session key, and the wallet is the account that granted them.
    delegations: Option<Delegations>,
}

#[derive(Debug)]
enum Key {
    Local(LocalKey),
    Privy(Privy),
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
    /// The account that holds the funds.
    pub fn wallet(&self) -> Address {
        self.delegations.as_ref().map_or_else(|| self.sender(), Delegations::account)
    }

    /// The account that signs transactions and pays for their gas.
    pub fn sender(&self) -> Address {
        self.key.address()
    }

    /// `local_key`, `embedded` or `delegation`.
    pub fn kind(&self) -> &'static str {
        match (&self.delegations, &self.key) {
            (Some(_), _) => "delegation",
            (None, Key::Local(_)) => "local_key",
            (None, Key::Privy(_)) => "embedded",
        }
    }

    pub(crate) fn delegations(&self) -> Option<&Delegations> {
        self.delegations.as_ref()
    }

    /// The transactions from the [`sender`](Self::sender) that make the wallet's calls. A sender
    /// other than the wallet must make them all in one.
    pub(crate) fn transactions(&self, chain: &ChainSpec, calls: Vec<Call>) -> Result<Vec<Call>> {
        match &self.delegations {
            Some(delegations) if !calls.is_empty() => {
                Ok(vec![delegations.on(chain)?.redeem(calls)])
            }
            _ => Ok(calls),
        }
    }

    /// Fails if this process lacks the password of the key.
    pub async fn unlock(&self) -> Result<()> {
        match &self.key {
            Key::Local(key) => key.unlock().await.map(drop),
            Key::Privy(_) => Ok(()),
        }
    }

    /// Signs one Permit2 allowance.
    pub async fn sign_permit(
        &self,
        capability: Capability,
        permit: PermitSingle,
        permit2: Address,
    ) -> Result<SignedPermit> {
        let signature = self.sign_for_permit2(capability, &permit, permit2).await?;
        Ok(SignedPermit { permit, signature })
    }

    /// Signs one UniswapX order, as the witness of a Permit2 transfer.
    pub async fn sign_order(
        &self,
        capability: Capability,
        order: &ExclusiveDutchOrder,
        permit2: Address,
    ) -> Result<Bytes> {
        self.sign_for_permit2(capability, &order.permit(), permit2).await
    }

    async fn sign_for_permit2(
        &self,
        capability: Capability,
        permit: &(impl SolStruct + Serialize),
        permit2: Address,
    ) -> Result<Bytes> {
        if self.delegations.is_some() {
            return Err(Code::INTERNAL.error("A session key cannot sign the owner's permits."));
        }
        let chain_id = capability.chain_id();
        let signature = match &self.key {
            Key::Local(key) => key.sign(permit2::signing_hash(permit, chain_id, permit2)).await?,
            Key::Privy(privy) => privy.sign_permit(permit, chain_id, permit2).await?,
        };
        Ok(signature.as_bytes().into())
    }

    /// Signs one transaction, for the capability's chain.
    pub async fn sign_transaction(
        &self,
        capability: Capability,
        transaction: TxEip1559,
    ) -> Result<SignedTransaction> {
        let transaction = TxEip1559 { chain_id: capability.chain_id(), ..transaction };
        let signature = match &self.key {
            Key::Local(key) => key.sign(transaction.signature_hash()).await?,
            Key::Privy(privy) => privy.sign_transaction(&transaction).await?,
        };
        let signed = TxEnvelope::from(transaction.into_signed(signature));
        Ok(SignedTransaction { hash: *signed.tx_hash(), raw: signed.encoded_2718().into() })
    }
}

impl Key {
    fn address(&self) -> Address {
        match self {
            Self::Local(key) => key.address(),
            Self::Privy(privy) => privy.address(),
        }
    }
}

/// Something that the owner has yet to set up. It stops writes, but not the start.
fn missing(what: impl Display) -> Error {
    Code::WALLET_NOT_CONFIGURED.error(format!(
        "Nothing can be signed. {what} For unsigned transactions, call `preview_action` with `from`."
    ))
}

/// The text of a file that the settings name, which the owner may have yet to make.
fn read_named(path: &Path, remedy: &str) -> Result<String> {
    let name = path.to_string_lossy();
    if !path.exists() && may_hold_key(&name) {
        return Err(invalid("[wallet] seems to have a key where it needs a file's path."));
    } else if matches!(path.try_exists(), Ok(false)) {
        return Err(missing(format!("{name} does not exist. {remedy}")));
    }
    Ok(read_text(path)?.trim_start_matches('\u{feff}').to_owned())
}
