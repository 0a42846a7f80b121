//! The devnet's controls on geth.

use alloy_primitives::U256;
use bardo_tools::{Settings, Value, json};
use bardo_tools_devnet::{Drift, Error, GWEI, Options};
use bardo_tools_testkit::{assert_has, assert_near, number};

use crate::on_geth;
use crate::support::Golem;

#[tokio::test]
async fn it_is_geth_on_a_new_chain_and_says_what_it_cannot_do() {
    let devnet = on_geth(Options::default()).await;
    let admin = devnet.admin();

    assert_has!(admin.request::<String>("web3_clientVersion", [(); 0]).await.unwrap(), "Geth/");
    // Geth's own first block, and the feeds' fresh round.
    assert_eq!(admin.block_number().await.unwrap(), 2);
    let held = admin.balance(devnet.token("USDC"), devnet.account(0).address).await.unwrap();
    assert_eq!(held, U256::from(10_u64.pow(12)));

    assert!(matches!(admin.snapshot().await, Err(Error::NeedsAnvil(_))));
    assert!(matches!(devnet.set_base_fee(Some(GWEI)).await, Err(Error::NeedsAnvil(_))));
}

#[tokio::test]
async fn the_testnet_tools_refuse_it() {
    let devnet = on_geth(Options::default()).await;
    let mut settings = Settings::from_toml(&devnet.config_toml(devnet.rpc_url())).unwrap();
    settings.tools.profile = "development".into();

    let refused = Golem::new(settings).unwrap().call("testnet_snapshot", json!({})).await;

    assert_eq!(refused.unwrap_err().code(), "SAFETY_NOT_A_DEVNET");
}

#[tokio::test]
async fn a_swap_is_confirmed_while_the_market_drifts() {
    let drift = Some(Drift { ether_bps: -5, noise_bps: 0, feed_lag: 0 });
    let devnet = on_geth(Options { drift, ..Options::default() }).await;
    let (admin, pool) = (devnet.admin(), devnet.v3_pool("WETH", "USDT", 500));
    let price = async || f64::from(admin.sqrt_price(pool).await.unwrap()).powi(2);
    let (before, first) = (price().await, admin.block_number().await.unwrap());
    let mut settings = Settings::from_toml(&devnet.config_toml(devnet.rpc_url())).unwrap();
    settings.tools.commit_wait_seconds = 120;

    admin.mine(2).await.unwrap();
    let swap = json!({ "token_in": "USDC", "token_out": "WBTC", "amount": "1" });
    let result = Golem::new(settings).unwrap().call("uniswap_execute_swap", swap).await.unwrap();

    assert_eq!(result["status"], "confirmed", "{result:#}");
    let hashes = result["tx_hashes"].as_array().unwrap();
    for hash in hashes {
        let receipt: Value = admin.request("eth_getTransactionReceipt", [hash]).await.unwrap();
        assert_eq!(receipt["transactionIndex"], "0x1", "the drift goes first");
    }
    let steps = i32::try_from(admin.block_number().await.unwrap() - first).unwrap();
    let moved = price().await / before;
    let moved = if pool.token0 == devnet.token("WETH") { moved } else { moved.recip() };
    assert_near(&json!(moved), 0.9995_f64.powi(steps), 1e-5);
    assert!(number(&result["actual"]["fee"]) < 0.002, "the trader's tips are not copied");
}
