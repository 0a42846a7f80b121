//! Signing, mining and time travel on geth, which has none of anvil's controls.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, U64};
use alloy_signer::SignerSync;
use alloy_signer_local::PrivateKeySigner;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::admin::{Transaction, unix_time};
use crate::conditions::TRADER;
use crate::error::{Error, Result};
use crate::{Admin, CHAIN_ID, GWEI};

/// The most gas that a transaction may have since the Osaka fork.
const GAS_LIMIT: u64 = 1 << 24;
/// With that much gas, geth's limit of 1 ETH in fees allows no more.
const MAX_FEE: u64 = 59 * GWEI;
const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(5);

/// Stands in for the wallets and the consensus client.
#[derive(Debug, Default)]
pub(crate) struct Driver {
    /// How many seconds the chain's clock has been moved forward.
    skipped: AtomicU64,
}

#[derive(Deserialize)]
struct Block {
    timestamp: U64,
    transactions: Vec<Sent>,
}

#[derive(Deserialize)]
struct Sent {
    from: Address,
    nonce: U64,
}

impl Driver {
    /// Signs a transaction, and returns its hash once the next block can take it.
    pub(crate) async fn submit(&self, admin: &Admin, transaction: &Transaction) -> Result<B256> {
        let from = transaction.from;
        let account = admin.info.accounts.iter().chain([&TRADER]).find(|it| it.address == from);
        let key = account.ok_or(Error::NeedsAnvil("sending from an address with no key"))?;
        let next_nonce = || admin.request::<U64>("eth_getTransactionCount", (from, "pending"));
        let nonce = next_nonce().await?;

        // Geth orders a block by tip.
        let tip = if from == TRADER.address { MAX_FEE } else { GWEI };
        let unsigned = TxEip1559 {
            chain_id: CHAIN_ID,
            nonce: nonce.to(),
            gas_limit: GAS_LIMIT,
            max_fee_per_gas: MAX_FEE.into(),
            max_priority_fee_per_gas: tip.into(),
            to: transaction.to.into(),
            value: transaction.value,
            input: transaction.input.clone(),
            ..TxEip1559::default()
        };
        let hash = admin.request("eth_sendRawTransaction", [sign(unsigned, key.private_key)?]);
        let hash = hash.await?;
        // Geth answers first, and makes the transaction pending later.
        until("eth_sendRawTransaction", || async { Ok(next_nonce().await? > nonce) }).await?;
        Ok(hash)
    }

    /// Has geth build a block from its pool, and make that its head.
    pub(crate) async fn seal(&self, admin: &Admin) -> Result<()> {
        let head = || admin.request::<Block>("eth_getBlockByNumber", ("latest", true));
        let now = U64::from(unix_time() + self.skipped.load(Ordering::Relaxed));
        let attributes = json!({
            "timestamp": now.max(head().await?.timestamp + U64::ONE),
            // Geth's suggested tip leaves out the recipient's own, so the trader's does not raise it.
            "suggestedFeeRecipient": TRADER.address,
            "prevRandao": B256::ZERO,
            "parentBeaconBlockRoot": B256::ZERO,
            "withdrawals": [],
        });
        admin.command("testing_commitBlockV1", (attributes, Value::Null, Value::Null)).await?;

        // The pool learns of the block later. Until then, it would seem to need another.
        let Some(Sent { from, nonce }) = head().await?.transactions.pop() else { return Ok(()) };
        until("txpool_contentFrom", || async {
            let pool: Value = admin.request("txpool_contentFrom", [from]).await?;
            Ok(pool["pending"].get(nonce.to_string()).is_none())
        })
        .await
    }

    /// Moves the clock of all later blocks forward.
    pub(crate) async fn skip_time(&self, admin: &Admin, seconds: u64) -> Result<()> {
        // No two blocks share a second, so a run of quick ones leaves the head ahead of the clock.
        let head: Block = admin.request("eth_getBlockByNumber", ("latest", true)).await?;
        let ahead = head.timestamp.to::<u64>().saturating_sub(unix_time());
        self.skipped.fetch_max(ahead, Ordering::Relaxed);
        self.skipped.fetch_add(seconds, Ordering::Relaxed);
        Ok(())
    }
}

fn sign(unsigned: TxEip1559, key: B256) -> Result<Bytes> {
    let signer = PrivateKeySigner::from_bytes(&key).map_err(|it| Error::decode("a key", it))?;
    let signature = signer.sign_hash_sync(&unsigned.signature_hash());
    let signature = signature.map_err(|error| Error::decode("a key", error))?;
    Ok(TxEnvelope::from(unsigned.into_signed(signature)).encoded_2718().into())
}

/// Waits for work that geth does in the background. `method` is for the error.
pub(super) async fn until<F>(method: &str, is_done: impl Fn() -> F) -> Result<()>
where
    F: Future<Output = Result<bool>>,
{
    let start = Instant::now();
    while !is_done().await? {
        if start.elapsed() > PATIENCE {
            let message = "geth did not catch up".to_owned();
            return Err(Error::Rpc { method: method.to_owned(), message });
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}
