//! A block time, a drift and a held base fee.
//!
//! Anvil can hold no base fee, and run nothing before a block. So while any of the three is set,
//! its own mining is off, and every block is made here.

mod drift;
mod miner;
mod moves;

use std::time::Duration;

use alloy_primitives::{B256, U64};
use alloy_rpc_types_eth::TransactionReceipt;

pub use self::drift::Drift;
pub(crate) use self::drift::{Drifting, TRADER, TRADER_BALANCE};
pub(crate) use self::miner::Miner;
use crate::Admin;
use crate::error::{Error, Result};

/// A transaction that this many blocks pass over has been dropped.
const MOST_BLOCKS: usize = 20;

/// How the chain's blocks are made. Whoever holds its lock is the only one to make them.
#[derive(Debug, Default)]
pub(crate) struct Conditions {
    /// Whether the node, left to itself, mines each transaction as it comes.
    pub(crate) automine: bool,
    pub(crate) block_time: Option<Duration>,
    pub(crate) drift: Option<Drifting>,
    pub(crate) base_fee: Option<u64>,
}

/// When a block is mined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    /// The node sees to it.
    Node,
    /// Whenever a transaction waits.
    OnDemand,
    /// On a clock.
    Every(Duration),
}

impl Conditions {
    pub(crate) fn pace(&self) -> Pace {
        match self {
            Self { block_time: Some(period), .. } => Pace::Every(*period),
            Self { automine: true, drift: None, base_fee: None, .. } => Pace::Node,
            _ => Pace::OnDemand,
        }
    }

    /// Mines blocks, each of which begins with a step of the drift.
    pub(crate) async fn mine(&mut self, admin: &Admin, blocks: u64) -> Result<()> {
        if self.drift.is_none() && self.base_fee.is_none() {
            return admin.seal(blocks).await;
        }
        for _ in 0..blocks {
            if let Some(drift) = &mut self.drift {
                drift.step(admin).await?;
            }
            self.mine_still(admin).await?;
        }
        Ok(())
    }

    /// Mines a block in which nothing drifts.
    pub(crate) async fn mine_still(&self, admin: &Admin) -> Result<()> {
        // Before, since another client may have mined. After, since anvil prices and admits
        // transactions by the next block's base fee.
        self.hold_base_fee(admin).await?;
        admin.seal(1).await?;
        self.hold_base_fee(admin).await
    }

    /// Mines still blocks until one has this transaction. Others in the pool may go first.
    pub(crate) async fn include(&self, admin: &Admin, hash: B256) -> Result<TransactionReceipt> {
        let method = "eth_getTransactionReceipt";
        for _ in 0..MOST_BLOCKS {
            self.mine_still(admin).await?;
            if let Some(receipt) = admin.request(method, [hash]).await? {
                return Ok(receipt);
            }
        }
        Err(Error::Rpc { method: method.to_owned(), message: format!("{hash} was not mined") })
    }

    /// Forgets what it saw in blocks that have been undone.
    pub(crate) async fn rewound(&mut self, admin: &Admin) -> Result<()> {
        if let Some(drift) = &mut self.drift {
            drift.forget_prices();
        }
        self.hold_base_fee(admin).await
    }

    async fn hold_base_fee(&self, admin: &Admin) -> Result<()> {
        let Some(wei) = self.base_fee else { return Ok(()) };
        admin.command("anvil_setNextBlockBaseFeePerGas", [U64::from(wei)]).await
    }
}
