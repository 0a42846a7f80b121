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
