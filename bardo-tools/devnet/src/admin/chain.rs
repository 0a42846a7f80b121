//! Blocks, time and snapshots.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use alloy_primitives::{Address, U64, U256};
use serde::Deserialize;
use serde_json::json;

use super::Admin;
use crate::error::{Error, Result};

/// A transaction that is still in the pool after this long is not being mined.
const POOL_WAIT: Duration = Duration::from_secs(10);

impl Admin {
    /// Mines this many blocks.
    pub async fn mine(&self, blocks: u64) -> Result<()> {
        self.command("anvil_mine", [U64::from(blocks)]).await
    }

    /// The number of the latest block.
    pub async fn block_number(&self) -> Result<u64> {
        Ok(self.request::<U64>("eth_blockNumber", json!([])).await?.to())
    }

    /// Moves the clock forward for good, and mines a block that shows it.
    pub async fn advance_time(&self, seconds: u64) -> Result<()> {
        self.command("evm_increaseTime", [seconds]).await?;
        self.mine(1).await
    }

    /// Sets an address's balance of the native coin, in wei.
    pub async fn set_balance(&self, owner: Address, wei: U256) -> Result<()> {
        self.command("anvil_setBalance", (owner, wei)).await
    }

    /// Marks the chain's present state for one [`revert_to`](Self::revert_to).
    pub async fn snapshot(&self) -> Result<U256> {
        self.request("evm_snapshot", json!([])).await
    }

    /// Undoes every block since `snapshot`.
    pub async fn revert_to(&self, snapshot: U256) -> Result<()> {
        self.let_pool_catch_up().await?;
        self.command("anvil_dropAllTransactions", [(); 0]).await?;
        let method = "evm_revert";
        if self.request(method, [snapshot]).await? {
            return Ok(());
        }
        Err(Error::Rpc { method: method.to_owned(), message: "no such snapshot".to_owned() })
    }

    /// Anvil gives a receipt first, and clears that nonce out of its pool later. If a revert comes
    /// between the two, it clears out the next transaction to take the nonce, which is never mined.
    async fn let_pool_catch_up(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Pool {
            pending: U64,
        }
        let (mines, start) = (self.request("anvil_getAutomine", json!([])).await?, Instant::now());
        while mines
            && start.elapsed() < POOL_WAIT
            && !self.request::<Pool>("txpool_status", json!([])).await?.pending.is_zero()
        {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Ok(())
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
