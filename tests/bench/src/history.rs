//! Reads other than quotes: their round trips as a chain fills up, and long windows of swaps.

use std::time::Duration;

use alloy_primitives::{Address, U256};
use bardo_tools::{Settings, ToolRegistry};
use bardo_tools_devnet::{full_range, sqrt_price_x96};
use bardo_tools_testkit::{Desk, LogSource, assert_near};
use serde_json::{Value, json};

use crate::report::Report;
use crate::timing::{Nanos, mean};

const ETHER: u128 = 10_u128.pow(18);
/// The last minute's blocks, which are never cached, at the devnet's one a second.
const TIP: u64 = 60;
const NEW_BLOCKS: u64 = 500;
/// A run takes seconds, so the best of a few stands for a median of many.
const RUNS: usize = 3;

/// A registry that has just started, with these further tokens listed.
fn registry(desk: &Desk, listed: &[Address], edit: impl FnOnce(&mut Settings)) -> ToolRegistry {
    let mut config = desk.devnet.config_toml(desk.proxy.url());
    for (n, token) in listed.iter().enumerate() {
        config += &format!("[chains.devnet.tokens.T{n}]\naddress = \"{token}\"\ndecimals = 18\n");
    }
    let mut settings = Settings::from_toml(&config).expect("valid settings");
    edit(&mut settings);
    ToolRegistry::from_settings(settings).expect("a registry")
}

/// Each list from a cold start, with 2 more tokens on the chain and then with 30.
pub(crate) async fn round_trips(report: &mut Report) {
    let desk = Desk::open().await;
    let (admin, wallet) = (desk.devnet.admin(), desk.devnet.account(0).address);
    let hub = desk.devnet.token("DAI");
    let from_block = admin.block_number().await.expect("a height");
    // A window that reaches past the tip takes a round trip to check the cache, so both must.
    admin.mine(TIP).await.expect("blocks");
    let reads = [
        ("data_get_top_pools", json!({ "by": "volume", "from_block": from_block })),
        ("data_get_pools_by_token", json!({ "token": hub })),
        ("data_get_new_pools", json!({ "from_block": from_block, "limit": 100 })),
        ("data_get_token_transfers", json!({ "from_block": from_block })),
    ];
    // Long beside the node's own work, so that requests sent together do overlap.
    desk.proxy.delay(Duration::from_millis(500));

    let (mut tokens, mut trips) = (Vec::new(), Vec::new());
    for count in [2, 30] {
        while tokens.len() < count {
            let token = admin.deploy_token("T", 18).await.expect("a token");
            let pool = admin.create_v3_pool(token, hub, 3_000, sqrt_price_x96(1.0)).await;
            let pool = pool.expect("a pool");
            admin.add_liquidity(&pool, full_range(60), 1_000 * ETHER).await.expect("liquidity");
            admin.fund(token, &[wallet], U256::ONE).await.expect("a transfer");
            tokens.push(token);
        }
        for (tool, arguments) in &reads {
            desk.proxy.reset();
            let registry = registry(&desk, &tokens, |_| {});
            registry.call(tool, arguments.clone()).await.expect("a list");
            trips.push(desk.proxy.round_trips());
        }
    }
    let (few, many) = trips.split_at(reads.len());
    for (((tool, _), few), many) in reads.iter().zip(few).zip(many) {
        report.at_most(&format!("Round trips of {tool}, 30 tokens vs 2"), *many, *few);
    }
}

/// `data_get_pool_volume` on a made-up chain that serves 1,000 blocks at a time. The times include
/// that chain's own work, since it runs in this process.
pub(crate) async fn run(report: &mut Report) {
    let desk = Desk::open().await;
    let pool = desk.devnet.v3_pool("WETH", "USDC", 500).address().expect("a v3 pool");
    let source = LogSource { every: 1, ..LogSource::new(pool) };
    let volume = async |folder: &tempfile::TempDir, source: LogSource, swaps: usize| {
        source.serve(&desk.proxy);
        let (from_block, _) = source.swaps(0..=source.head).nth_back(swaps - 1).expect("a swap");
        let registry =
            registry(&desk, &[], |settings| settings.cache_dir = Some(folder.path().into()));
        let arguments = json!({ "pool": pool, "from_block": from_block });
        mean(1, async |_| {
            let result: Value =
                registry.call("data_get_pool_volume", arguments.clone()).await.expect("a volume");
            assert_near(&result["swaps"], swaps as f64, 0.0);
        })
        .await
    };

    // For each size: from the node, and then from the cache after a restart.
    let mut best = [[Nanos(f64::INFINITY); 2]; 2];
    for _ in 0..RUNS {
        for (swaps, best) in [100_000, 1_000_000].into_iter().zip(&mut best) {
            let folder = tempfile::tempdir().expect("a folder");
            for best in best {
                best.0 = best.0.min(volume(&folder, source, swaps).await.0);
            }
        }
    }
    for (from, at) in [("node", 0), ("cache", 1)] {
        let (what, small, large) =
            (format!("1,000,000 swaps from the {from}"), best[0][at], best[1][at]);
        report.faster(&what, large, ("10 × 100,000 swaps", Nanos(10.0 * small.0)), 10.0 / 12.0);
    }

    let folder = tempfile::tempdir().expect("a folder");
    volume(&folder, source, 100_000).await;
    desk.proxy.reset();
    volume(&folder, LogSource { head: source.head + NEW_BLOCKS, ..source }, 100_000).await;
    let requests = desk.proxy.requests();
    let fetched: u64 = requests
        .iter()
        .filter_map(|request| request.log_blocks())
        .map(|blocks| blocks.count() as u64)
        .sum();
    report.at_most("Blocks fetched for a repeated window with 500 new", fetched, NEW_BLOCKS + TIP);
}
