//! The cache: reuse, layers, and set-ups that race, die or lack a tool.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use alloy_primitives::U256;
use bardo_tools_devnet::{Devnet, Options, Progress, Protocol, default_cache_dir};
use tempfile::TempDir;

use crate::abi::{Erc20, Vault};
use crate::child::{Child, STALL_AT};
use crate::support::{quote, raw, start, start_recording};

/// Small enough to fetch again in every test that needs an empty cache.
const SMALL_PACKAGE: &str = "uniswap-v3-core";

/// A cache with no chain state, which borrows the user's builds and large downloads.
async fn cache_without_state() -> TempDir {
    start().await;
    let (warm, cache) = (default_cache_dir().unwrap(), TempDir::new().unwrap());
    for section in ["devnet/packages", "devnet/builds"] {
        let (from, to) = (warm.join(section).canonicalize().unwrap(), cache.path().join(section));
        fs::create_dir_all(&to).unwrap();
        for name in folders(&from).iter().filter(|name| !name.starts_with(SMALL_PACKAGE)) {
            symlink(from.join(name), to.join(name)).unwrap();
        }
    }
    cache
}

fn folders(parent: &Path) -> Vec<String> {
    let entries = fs::read_dir(parent).unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir());
    folders.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

fn using(cache: &TempDir) -> Options {
    Options { cache_dir: Some(cache.path().to_owned()), ..Options::default() }
}

async fn assert_trades(devnet: &Devnet) {
    let pool = devnet.v3_pool("WETH", "USDC", 500);
    let usdc = quote(devnet, pool, devnet.token("WETH"), raw(1, 18)).await;
    assert!(raw(2_990, 6) < usdc && usdc < raw(3_000, 6), "1 WETH buys {usdc}");
}

#[tokio::test]
async fn a_warm_start_does_no_set_up_and_has_a_chain_of_its_own() {
    let first = start().await;
    first.admin().mine(100).await.unwrap();

    let (second, steps) = start_recording(Options::default()).await;

    assert_eq!(steps, []);
    let height = second.admin().block_number().await.unwrap();
    assert_eq!(height + 100, first.admin().block_number().await.unwrap());
}

#[tokio::test]
async fn a_warm_start_needs_no_npm() {
    start().await;
    let nowhere = TempDir::new().unwrap();

    let mut child = Child::spawn(&[("PATH", nowhere.path().to_str().unwrap())]);

    assert!(child.read_after("ready: ").await.contains("rpc_url"));
}

#[tokio::test]
async fn a_cold_start_without_npm_says_what_to_install() {
    let empty = TempDir::new().unwrap();
    let empty = empty.path().to_str().unwrap();

    let mut child = Child::spawn(&[("PATH", empty), ("BARDO_CACHE_DIR", empty)]);

    let message = child.read_after("failed: ").await;
    assert!(message.starts_with("`npm` is not on the PATH"), "{message}");
    assert!(message.contains("Node.js"), "{message}");
}

#[tokio::test]
async fn concurrent_set_ups_deploy_once() {
    let cache = cache_without_state().await;
    let racer = || start_recording(using(&cache));

    let racers: [_; 3] = tokio::join!(racer(), racer(), racer()).into();

    let count = |step| racers.iter().filter(|(_, steps)| steps.contains(&step)).count();
    assert_eq!(count(Progress::Fetching("@uniswap/v3-core@1.0.1")), 1);
    assert_eq!(count(Progress::Deploying("pools")), 1);
    assert_eq!(count(Progress::Waiting), 2);
    for (devnet, _) in &racers {
        assert_trades(devnet).await;
    }
}

#[tokio::test]
async fn a_killed_set_up_leaves_a_good_cache() {
    let cache = cache_without_state().await;
    let cache_dir = ("BARDO_CACHE_DIR", cache.path().to_str().unwrap());
    for step in ["Fetching @uniswap/v3-core@1.0.1", "Deploying pools"] {
        let mut child = Child::spawn(&[cache_dir, (STALL_AT, step)]);
        child.read_after(step).await;
        child.kill().await;
    }

    let devnet = Devnet::start(using(&cache)).await.unwrap();

    assert_trades(&devnet).await;
    let states = folders(&cache.path().join("devnet/states"));
    assert_eq!(states.len(), 1, "the abandoned work is removed: {states:?}");
}

#[tokio::test]
async fn a_protocol_is_a_cached_layer_that_only_its_users_get() {
    let with_vault = || Options { protocols: vec![Protocol::Erc4626], ..Options::default() };
    Devnet::start(with_vault()).await.unwrap();

    let (devnet, steps) = start_recording(with_vault()).await;

    assert_eq!(steps, []);
    assert_trades(&devnet).await;
    assert!(!start().await.info().contracts.contains_key("usdc_vault"));

    let (admin, user) = (devnet.admin(), devnet.account(0).address);
    let (vault, assets) = (devnet.contract("usdc_vault"), raw(100, 6));
    let approve = Erc20::approveCall { spender: vault, amount: assets };
    admin.send(user, devnet.token("USDC"), approve, U256::ZERO).await.unwrap();
    let deposit = Vault::depositCall { assets, receiver: user };
    admin.send(user, vault, deposit, U256::ZERO).await.unwrap();
    assert_eq!(admin.balance(vault, user).await.unwrap(), raw(100, 18));
}
