//! Subscriptions, against real swaps, mints and reorgs.

mod callers;
mod faults;
mod positions;
mod tools;

use std::time::Duration;

use bardo_tools::prelude::*;
use bardo_tools::{Update, Value, catalog, json};
use bardo_tools_devnet::{Devnet, Pool, PoolKind};
use futures_util::StreamExt;

use crate::support::Golem;

/// A subscription whose every update is checked against its tool's published schema.
struct Reader {
    updates: Subscription<Value>,
    schema: jsonschema::Validator,
}

impl Reader {
    async fn open(golem: &Golem, tool: &str, arguments: Value) -> Self {
        let schema = catalog::linked_tool(tool).unwrap().event_schema().unwrap();
        let schema = jsonschema::draft202012::new(schema).unwrap();
        Self { updates: golem.subscribe(tool, arguments).await.unwrap(), schema }
    }

    async fn of_pool(golem: &Golem, pool: &Pool) -> Self {
        Self::open(golem, "stream_pool_events", json!({ "pool": name(pool) })).await
    }

    async fn next(&mut self) -> Update<Value> {
        let update = next(&mut self.updates).await;
        self.schema.validate(&json!(update)).unwrap();
        update
    }

    /// The next update, which must be an event, with its block.
    async fn event(&mut self) -> (u64, Value) {
        match self.next().await {
            Update::Event { block, data } => (block, data),
            other => panic!("expected an event, got {other:?}"),
        }
    }

    async fn data(&mut self) -> Value {
        self.event().await.1
    }
}

async fn next<E>(updates: &mut Subscription<E>) -> Update<E> {
    let next = tokio::time::timeout(Duration::from_secs(120), updates.next());
    next.await.expect("an update comes").expect("the subscription goes on")
}

/// Returns once the chain has been polled, as it is for every new subscriber.
async fn catch_up(golem: &Golem) {
    drop(golem.subscribe("stream_new_pools", Value::Null).await.unwrap());
}

/// What tools call a pool.
fn name(pool: &Pool) -> String {
    match pool.kind {
        PoolKind::V2 { address } | PoolKind::V3 { address, .. } => address.to_string(),
        PoolKind::V4 { id, .. } => id.to_string(),
    }
}

/// A v2, a v3 and a v4 pool of ether and USDC. The last holds the native coin.
fn one_of_each(devnet: &Devnet) -> [&Pool; 3] {
    let (weth, usdc) = (devnet.token("WETH"), devnet.token("USDC"));
    let v2 = devnet.pools_of(weth, usdc).find(|pool| pool.tick_spacing().is_none());
    let v4 = devnet.pools_of(Address::ZERO, usdc).find(|pool| pool.fee == 500);
    [v2.unwrap(), devnet.v3_pool("WETH", "USDC", 3000), v4.unwrap()]
}

/// Pays whole USDC into a pool, and gives the block of that.
async fn pay(devnet: &Devnet, pool: &Pool, usdc: u64) -> u64 {
    devnet.admin().swap(pool, devnet.token("USDC"), U256::from(usdc * 1_000_000)).await.unwrap();
    devnet.admin().block_number().await.unwrap()
}
