//! Reads the orders that the pipeline has signed. It holds none of their signatures.

use std::sync::Arc;

use alloy_primitives::{Address, B256, hex};
use bardo_tools::Result;

use super::ExclusiveDutchOrder;
use crate::Store;
use crate::store::{bigint, failed};

/// The service through which tools find the wallet's orders.
#[derive(Debug)]
pub struct OrderBook(Arc<Store>);

/// An order that was signed, whatever became of it.
#[derive(Clone, Debug)]
pub struct Signed {
    /// The order.
    pub order: ExclusiveDutchOrder,
    /// The action that placed it.
    pub action_id: String,
    /// Its chain.
    pub chain_id: u64,
    /// The head when it was signed.
    pub block: u64,
}

type Row = (String, String, i64, i64);

impl OrderBook {
    /// The orders in this store.
    pub fn new(store: Arc<Store>) -> Self {
        Self(store)
    }

    /// One order, by its hash.
    pub async fn find(&self, hash: B256) -> Result<Option<Signed>> {
        if !self.0.may_exist() {
            return Ok(None);
        }
        let find = sqlx::query_as(
            "SELECT encoded, action_id, chain_id, block FROM orders WHERE hash = $1",
        );
        let row = find.bind(hash.to_string()).fetch_optional(self.0.pool().await?).await;
        row.map_err(failed)?.map(read).transpose()
    }

    /// The orders that expire at `time` or later and were not seen to end, the soonest first. A
    /// damaged row is logged, and hides no other.
    pub async fn unclosed(&self, time: u64) -> Result<Vec<Signed>> {
        if !self.0.may_exist() {
            return Ok(Vec::new());
        }
        let list = sqlx::query_as(
            "SELECT encoded, action_id, chain_id, block FROM orders \
             WHERE expires_at >= $1 AND closed_at IS NULL ORDER BY expires_at, hash",
        );
        let list = list.bind(bigint(time));
        let rows: Vec<Row> = list.fetch_all(self.0.pool().await?).await.map_err(failed)?;
        let readable = |row: Row| {
            let action = row.1.clone();
            read(row).inspect_err(|_| tracing::warn!(action, "its stored order is damaged")).ok()
        };
        Ok(rows.into_iter().filter_map(readable).collect())
    }
}

impl Signed {
    /// Whether it sells this account's tokens on this chain.
    pub fn is_of(&self, account: Address, chain_id: u64) -> bool {
        (self.order.info.swapper, self.chain_id) == (account, chain_id)
    }
}

fn read((encoded, action_id, chain_id, block): Row) -> Result<Signed> {
    let order = ExclusiveDutchOrder::decode(&hex::decode(encoded).map_err(failed)?)?;
    Ok(Signed { order, action_id, chain_id: chain_id.unsigned_abs(), block: block.unsigned_abs() })
}
