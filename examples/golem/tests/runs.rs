//! The example runs as its documentation says.

use bardo_tools_testkit::{assert_has, devnet, isolated};

#[tokio::test]
async fn it_prints_a_quote_from_the_devnet() {
    let (devnet, home) = (devnet().await, tempfile::tempdir().unwrap());
    let mut golem = isolated(env!("CARGO_BIN_EXE_golem"), home.path());
    let output = golem.env("BARDO_CONFIG", devnet.config_path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_has!(String::from_utf8_lossy(&output.stdout), "healthy: true", "1 WETH buys 299");
}

#[tokio::test]
async fn the_lp_manager_earns_fees_and_closes() {
    let (devnet, home) = (devnet().await, tempfile::tempdir().unwrap());
    let mut manager = isolated(env!("CARGO_BIN_EXE_lp-manager"), home.path());
    let output = manager.env("BARDO_CONFIG", devnet.config_path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8_lossy(&output.stdout);
    assert_eq!(printed.matches("\"confirmed\"").count(), 6, "{printed}");
    assert_eq!(printed.matches("Earned \"0.0").count(), 2, "{printed}");

    let (manager, wallet) = (devnet.contract("v3_position_manager"), devnet.account(0).address);
    assert!(devnet.admin().balance(manager, wallet).await.unwrap().is_zero());
}
