//! Positions that change hands.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, json};
use bardo_tools_testkit::assert_has;

use super::{bank, item, protocols, provide_liquidity};
use crate::support::World;
use crate::vault::{Vault, dollars};

const GIVE: &str = "wallet_transfer_position";
const HEIR: Address = Address::repeat_byte(0x77);

#[tokio::test]
async fn a_position_goes_to_an_allowed_account_within_the_limits() {
    let world = World::with_vault().await;
    let vault = Vault::standard(&world);
    vault.credit(world.address(), dollars(10_001)).await;
    bank::lend(&world, 0).await;
    let shares = json!({ "position": vault.address, "recipient": HEIR });
    world.refused("SAFETY_RECIPIENT_NOT_ALLOWED", GIVE, shares.clone()).await;
    world.allow(AllowKind::Recipient, HEIR).await;
    world.refused("CAP_VALUE_PER_TX", GIVE, shares.clone()).await;
    world.refused("DATA_NO_POSITION", GIVE, json!({ "position": 8, "recipient": HEIR })).await;

    world.write("vault_withdraw", json!({ "vault": vault.address, "amount": "2" })).await;
    let held = vault.shares().await;
    world.write(GIVE, shares).await;
    assert_eq!(world.devnet.admin().balance(vault.address, HEIR).await.unwrap(), held);
    world.write(GIVE, json!({ "position": 7, "protocol": "Bank", "recipient": HEIR })).await;
    assert!(protocols(&world).await.is_empty());
}

#[tokio::test]
async fn a_migration_takes_positions_along_and_names_those_that_stay() {
    let world = World::with_small_wallet().await;
    let (vault, stranger) = (Vault::allowed(&world).await, Vault::quirky(&world).await);
    for vault in [vault, stranger] {
        vault.credit(world.address(), dollars(500)).await;
    }
    bank::lend(&world, 1_200).await;
    world.allow(AllowKind::Recipient, HEIR).await;

    let result = world.write("wallet_migrate", json!({ "recipient": HEIR })).await;
    assert_has!(
        result["summary"],
        format!("Move erc4626 position {}, 100 USDC, 0.99", vault.address),
        "bank position 7 (",
        format!("{0} ({0} is not on the token allowlist", stranger.address),
    );
    assert_eq!(world.devnet.admin().balance(vault.address, HEIR).await.unwrap(), dollars(500));
    assert_eq!(protocols(&world).await, ["bank", "erc4626"]);
}

#[tokio::test]
async fn a_migration_takes_liquidity_of_every_version() {
    let world = World::with_small_wallet().await;
    let (admin, weth) = (world.devnet.admin(), world.devnet.token("WETH"));
    admin.fund(weth, &[world.address()], U256::from(10_u64.pow(17))).await.unwrap();
    provide_liquidity(&world).await;
    world.allow(AllowKind::Recipient, HEIR).await;
    let ambiguous = json!({ "position": 1, "recipient": HEIR });
    assert_has!(world.call(GIVE, ambiguous).await.unwrap_err(), "uniswap_v3 and uniswap_v4");

    // A venue may be given funds, but not as a gift.
    let (pair, router) =
        (world.look("data_get_portfolio", json!({})).await, world.devnet.contract("v2_router"));
    let pair = &item(&pair["chains"][0]["positions"], "protocol", "uniswap_v2")["id"];
    world
        .refused(
            "SAFETY_RECIPIENT_NOT_ALLOWED",
            GIVE,
            json!({ "position": pair, "recipient": router }),
        )
        .await;

    let result = world.write("wallet_migrate", json!({ "recipient": HEIR })).await;
    assert!(protocols(&world).await.is_empty(), "{}", result["summary"]);
    let heir = world.look("data_get_portfolio", json!({ "account": HEIR })).await;
    assert_eq!(heir["chains"][0]["positions"].as_array().unwrap().len(), 3);
}
