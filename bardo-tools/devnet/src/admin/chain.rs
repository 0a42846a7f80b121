//! Blocks, time and snapshots.

use std::time::{SystemTime, UNIX_EPOCH};

use alloy_primitives::{Address, U64, U256};
use serde_json::json;

use super::Admin;
use crate::error::{Error, Result};

impl Admin {
    /// Mines this many blocks. A [`Drift`](crate::Drift) takes one step in each.
    pub async fn mine(&self, blocks: u64) -> Result<()> {
        self.conditions.lock().await.mine(self, blocks).await
    }

    /// The number of the latest block.
    pub async fn block_number(&self) -> Result<u64> {
        Ok(self.request::<U64>("eth_blockNumber", json!([])).await?.to())
    }

    /// Moves the clock forward for good, and mines a block that shows it.
    pub async fn advance_time(&self, seconds: u64) -> Result<()> {
        self.skip_time(seconds).await?;
        self.mine(1).await
    }

    /// Sets an address's balance of the native coin, in wei.
    pub async fn set_balance(&self, owner: Address, wei: U256) -> Result<()> {
        self.needs_anvil("setting a balance")?;
        self.command("anvil_setBalance", (owner, wei)).await
    }

    /// Marks the chain's present state for one [`revert_to`](Self::revert_to).
    pub async fn snapshot(&self) -> Result<U256> {
        self.needs_anvil("a snapshot")?;
        let _between_blocks = self.conditions.lock().await;
        self.request("evm_snapshot", json!([])).await
    }

    /// Undoes every block since `snapshot`.
    pub async fn revert_to(&self, snapshot: U256) -> Result<()> {
        self.needs_anvil("a snapshot")?;
        let mut conditions = self.conditions.lock().await;
        self.let_pool_catch_up().await?;
        self.command("anvil_dropAllTransactions", [(); 0]).await?;
        let method = "evm_revert";
        if self.request(method, [snapshot]).await? {
            return conditions.rewound(self).await;
        }
        Err(Error::Rpc { method: method.to_owned(), message: "no such snapshot".to_owned() })
    }

    /// Sets the clock, which runs on from there.
    pub(crate) async fn set_time(&self, unix_time: u64) -> Result<()> {
        self.command("evm_setTime", [unix_time]).await
    }
}

/// The wall clock, in seconds.
pub(crate) fn unix_time() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
