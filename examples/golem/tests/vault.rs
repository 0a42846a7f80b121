//! The vault round trip gives back what it put in.

use bardo_tools_devnet::{Devnet, Options, Protocol};
use bardo_tools_testkit::{assert_has, isolated};

#[tokio::test]
async fn the_round_trip_ends_where_it_began() {
    let options = Options { protocols: vec![Protocol::Erc4626], ..Options::default() };
    let (devnet, home) = (Devnet::start(options).await.unwrap(), tempfile::tempdir().unwrap());
    let balance = || devnet.admin().balance(devnet.token("USDC"), devnet.account(0).address);
    let before = balance().await.unwrap();

    let mut golem = isolated(env!("CARGO_BIN_EXE_vault-round-trip"), home.path());
    let output =
        golem.arg("usdc_vault").env("BARDO_CONFIG", devnet.config_path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_has!(
        String::from_utf8_lossy(&output.stdout),
        r#""confirmed": "Deposit 100 USDC"#,
        r#""100" shares, worth "100" USD"#,
        r#""confirmed": "Redeem 100 shares"#,
    );
    assert_eq!(balance().await.unwrap(), before);
}
