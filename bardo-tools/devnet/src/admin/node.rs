//! The steps of sending and mining, which differ between anvil and geth.

use std::time::{Duration, Instant};

use alloy_primitives::{Address, B256, Bytes, U64, U256};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Admin;
use crate::GWEI;
use crate::conditions::TRADER;
use crate::error::{Error, Result};
use crate::geth::Driver;

/// A whole block's gas. A fixed limit spares an estimate, which runs a transaction many times.
const GAS_LIMIT: u64 = 30_000_000;
/// A transaction that is still in the pool after this long is not being mined.
const POOL_WAIT: Duration = Duration::from_secs(10);
/// Few enough that a request ends well within its timeout.
const BLOCKS_PER_REQUEST: u64 = 250;

/// The program that runs the chain.
#[derive(Debug)]
pub(crate) enum Client {
    Anvil,
    Geth(Driver),
}

/// A transaction, as `eth_sendTransaction` and `eth_call` take it.
#[derive(Debug, Serialize)]
pub(crate) struct Transaction {
    pub(crate) from: Address,
    pub(crate) to: Option<Address>,
    pub(crate) input: Bytes,
    pub(crate) value: U256,
    gas: U64,
}

impl Transaction {
    pub(crate) fn new(from: Address, to: Option<Address>, input: Vec<u8>, value: U256) -> Self {
        Self { from, to, input: input.into(), value, gas: U64::from(GAS_LIMIT) }
    }
}

impl Admin {
    /// Fails on geth. `what` is for the error.
    pub(crate) fn needs_anvil(&self, what: &'static str) -> Result<()> {
        match self.client {
            Client::Anvil => Ok(()),
            Client::Geth(_) => Err(Error::NeedsAnvil(what)),
        }
    }

    /// Puts a transaction in the pool. One from the [`TRADER`] goes first in its block.
    pub(crate) async fn submit(&self, transaction: &Transaction) -> Result<B256> {
        if let Client::Geth(driver) = &self.client {
            return driver.submit(self, transaction).await;
        }
        let mut request = json!(transaction);
        if transaction.from == TRADER.address {
            // Anvil orders a block by the fee cap, and derives the tip that it suggests from the tips.
            request["maxFeePerGas"] = json!(U64::MAX);
            request["maxPriorityFeePerGas"] = json!(U64::from(GWEI));
        }
        self.request("eth_sendTransaction", [request]).await
    }

    /// Mines blocks from what is in the pool.
    pub(crate) async fn seal(&self, mut blocks: u64) -> Result<()> {
        while blocks > 0 {
            blocks -= match &self.client {
                Client::Anvil => {
                    let batch = blocks.min(BLOCKS_PER_REQUEST);
                    self.command("anvil_mine", [U64::from(batch)]).await.map(|()| batch)?
                }
                Client::Geth(driver) => driver.seal(self).await.map(|()| 1)?,
            };
        }
        Ok(())
    }

    /// Moves the clock of all later blocks forward.
    pub(super) async fn skip_time(&self, seconds: u64) -> Result<()> {
        match &self.client {
            Client::Anvil => self.command("evm_increaseTime", [seconds]).await,
            Client::Geth(driver) => driver.skip_time(self, seconds).await,
        }
    }

    /// Whether the pool holds a transaction that a block could take.
    pub(crate) async fn has_pending(&self) -> Result<bool> {
        #[derive(Deserialize)]
        struct Pool {
            pending: U64,
        }
        Ok(!self.request::<Pool>("txpool_status", [(); 0]).await?.pending.is_zero())
    }

    /// Anvil gives a receipt first, and clears that nonce out of its pool later. If a revert comes
    /// between the two, it clears out the next transaction to take the nonce, which is never mined.
    pub(crate) async fn let_pool_catch_up(&self) -> Result<()> {
        let (mines, start) = (self.request("anvil_getAutomine", [(); 0]).await?, Instant::now());
        while mines && start.elapsed() < POOL_WAIT && self.has_pending().await? {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Ok(())
    }
}
