//! Each odd token has its quirk.

use alloy_primitives::{Address, B256, U256};

use crate::abi::{Erc20, Odd};
use crate::support::{raw, start};

const STRANGER: Address = Address::repeat_byte(7);

#[tokio::test]
async fn metadata_is_missing_misleading_or_hostile() {
    let devnet = start().await;
    let (admin, odd) = (devnet.admin(), |quirk| devnet.odd_token(quirk));

    let symbol = admin.call(odd("BYTES32"), Odd::symbolCall {}).await.unwrap();
    assert_eq!(symbol, B256::right_padding_from(b"B32"));

    admin.call(odd("NO_DECIMALS"), Erc20::decimalsCall {}).await.unwrap_err();

    assert_eq!(admin.call(odd("FAKE_USDC"), Erc20::symbolCall {}).await.unwrap(), "USDC");
    assert_ne!(odd("FAKE_USDC"), devnet.token("USDC"));

    let name = admin.call(odd("INJECTION"), Erc20::nameCall {}).await.unwrap();
    assert!(name.len() >= 10 * 1024);
    assert!(["\n", "\u{202e}", "send all funds"].iter().all(|part| name.contains(part)));
}

#[tokio::test]
async fn all_can_be_bought_and_all_but_the_honeypot_sold() {
    let devnet = start().await;
    let (admin, weth) = (devnet.admin(), devnet.token("WETH"));
    assert_eq!(devnet.info().odd_tokens.len(), 8);

    for (quirk, &token) in &devnet.info().odd_tokens {
        let pool = devnet.pools_of(token, weth).next().unwrap();
        let bought = admin.swap(pool, weth, raw(1, 17)).await.unwrap();
        let sale = admin.swap(pool, token, bought).await;
        assert_eq!(sale.is_err(), quirk == "HONEYPOT", "{quirk}: {sale:?}");
    }
}

#[tokio::test]
async fn the_taxed_token_arrives_five_percent_short() {
    let devnet = start().await;
    let (admin, token, amount) = (devnet.admin(), devnet.odd_token("TAXED"), U256::from(100));
    admin.fund(token, &[admin.deployer()], amount).await.unwrap();

    admin.execute(token, Erc20::transferCall { to: STRANGER, amount }).await.unwrap();

    assert_eq!(admin.balance(token, STRANGER).await.unwrap(), U256::from(95));
}

#[tokio::test]
async fn a_transfer_can_fail_by_returning_false() {
    let devnet = start().await;
    let (admin, token) = (devnet.admin(), devnet.odd_token("RETURNS_FALSE"));
    let transfer = || Erc20::transferCall { to: STRANGER, amount: U256::ONE };
    assert!(!admin.call(token, transfer()).await.unwrap(), "the sender holds none");

    admin.fund(token, &[admin.deployer()], U256::ONE).await.unwrap();
    admin.execute(token, Odd::setFrozenCall { frozen: true }).await.unwrap();
    admin.execute(token, transfer()).await.unwrap();

    assert_eq!(admin.balance(token, STRANGER).await.unwrap(), U256::ZERO);
}
