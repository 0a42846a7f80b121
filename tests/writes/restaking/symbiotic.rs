//! The real factory and vaults. With no slasher set, the zero address plays it.

use alloy_primitives::b256;
use alloy_sol_types::SolValue;
use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_devnet::Protocol;
use bardo_tools_testkit::{assert_has, raw};

use super::{NOT_ALLOWED, OVER_LIMIT, WEEK};
use crate::staking::{EXIT, NOT_READY, wei};
use crate::support::{World, change};

sol! {
    interface ISymbiotic {
        function create(uint64 version, address owner, bytes data) external;
        function entity(uint256 index) external view returns (address);
        function currentEpochStart() external view returns (uint48);
        function activeBalanceOf(address account) external view returns (uint256);
        function withdrawalsOf(uint256 epoch, address account) external view returns (uint256);
        function onSlash(uint256 amount, uint48 capturedAt) external;
        function deposit(address onBehalfOf, uint256 amount) external;
        function setDepositWhitelist(bool status) external;
        function setIsDepositLimit(bool status) external;
        function setDepositLimit(uint256 limit) external;
        function approve(address spender, uint256 amount) external;
    }
}

const DEPOSIT: &str = "symbiotic_deposit";
const WITHDRAW: &str = "symbiotic_withdraw";
const CLAIM: &str = "symbiotic_claim";
const POSITION: &str = "symbiotic_get_position";

fn of(vault: Address, amount: &str) -> Value {
    json!({ "vault": vault, "amount": amount })
}

/// A wallet with over 2 wstETH, and the devnet's vault.
async fn start() -> (World, Address) {
    let world = World::with_steth(&[Protocol::Symbiotic], "3").await;
    world.write("lido_wrap", json!({ "amount": "max" })).await;
    let vault = world.devnet.contract("symbiotic_vault");
    (world, vault)
}

/// A second vault: of WBTC, with shares that are a token, and epochs of an hour.
async fn tokenized(world: &World) -> Address {
    let (admin, factory) = (world.devnet.admin(), world.devnet.contract("symbiotic_vault_factory"));
    let (owner, collateral) = (admin.deployer(), world.devnet.token("WBTC"));
    let terms = (collateral, owner, 3600_u64, false, false, U256::ZERO, [owner; 5]);
    let data = (terms, "Vault".to_owned(), "V".to_owned()).abi_encode().into();
    admin.execute(factory, ISymbiotic::createCall { version: 2, owner, data }).await.unwrap();
    world.ask(factory, ISymbiotic::entityCall { index: U256::ONE }).await
}

#[tokio::test]
async fn wsteth_is_restaked_slashed_and_claimed_after_its_epoch() {
    let (world, vault) = start().await;
    let (admin, account, token) =
        (world.devnet.admin(), world.address(), world.devnet.token("wstETH"));
    assert_has!(world.refused(NOT_ALLOWED, DEPOSIT, of(vault, "2")).await, vault);
    world.allow(AllowKind::Venue, vault).await;
    world.verified(DEPOSIT, of(vault, "2")).await;
    assert_eq!(world.allowance(token, vault).await, U256::ZERO);
    admin.advance_time(WEEK).await.unwrap();
    world.verified(WITHDRAW, of(vault, "1")).await;

    let started = world.ask(vault, ISymbiotic::currentEpochStartCall {}).await;
    admin.set_balance(Address::ZERO, wei("1")).await.unwrap();
    let slash = ISymbiotic::onSlashCall { amount: wei("0.5"), capturedAt: started };
    admin.send(Address::ZERO, vault, slash, U256::ZERO).await.unwrap();
    let stake = world.look(POSITION, json!({})).await["vaults"][0].take();
    let (queued, active) = (&stake["withdrawals"][0], raw(&stake["active"]));
    let epoch = U256::from(queued["epoch"].as_u64().unwrap());
    let due = world.ask(vault, ISymbiotic::withdrawalsOfCall { epoch, account }).await;
    assert_eq!(active, world.ask(vault, ISymbiotic::activeBalanceOfCall { account }).await);
    assert_eq!((raw(&queued["amount"]), due), (wei("0.75"), wei("0.75")));
    assert_eq!(queued["ready_at"], started.to::<u64>() + 2 * WEEK);
    assert!(world.round_trips(POSITION, json!({ "vault": vault })).await <= 4);

    admin.advance_time(WEEK).await.unwrap();
    let all = json!({ "vault": vault });
    assert_has!(
        world.refused(NOT_READY, CLAIM, all.clone()).await,
        format!("epoch {epoch} can be claimed from 20")
    );
    world.refused("WALLET_INSUFFICIENT_BALANCE", WITHDRAW, of(vault, "0.8")).await;
    world.verified(WITHDRAW, of(vault, "max")).await;
    for paid in [due, active] {
        admin.advance_time(WEEK).await.unwrap();
        assert_eq!(U256::from(change(&world.verified(CLAIM, all.clone()).await, token)), paid);
    }
    world.refused("VALIDATION_NOTHING_TO_DO", CLAIM, all).await;
    assert_eq!(world.look(POSITION, json!({})).await["vaults"], json!([]));
}

#[tokio::test]
async fn limits_whitelists_impostors_and_a_missed_epoch_are_named() {
    let (world, vault) = start().await;
    let admin = world.devnet.admin();
    world.allow(AllowKind::Venue, vault).await;
    world.refused("DATA_NOT_A_VAULT", DEPOSIT, of(world.devnet.token("DAI"), "1")).await;
    world.refused("DATA_NO_POSITION", WITHDRAW, of(vault, "max")).await;

    admin.execute(vault, ISymbiotic::setIsDepositLimitCall { status: true }).await.unwrap();
    admin.execute(vault, ISymbiotic::setDepositLimitCall { limit: wei("1") }).await.unwrap();
    let terms = world.look(POSITION, json!({ "vault": vault })).await["vaults"][0].take();
    assert_eq!((raw(&terms["deposit_limit"]), &terms["allowed"]), (wei("1"), &json!(true)));
    assert_has!(world.refused(OVER_LIMIT, DEPOSIT, of(vault, "2")).await, "at most 1 wstETH");
    let paid = world.verified(DEPOSIT, of(vault, "max")).await;
    assert_eq!(U256::from(-change(&paid, world.devnet.token("wstETH"))), wei("1"));

    let preview_at = terms["withdrawal_ready_at"].as_u64().unwrap() - WEEK - 100;
    admin.command("evm_setTime", [preview_at]).await.unwrap();
    admin.mine(1).await.unwrap();
    let preview = world.preview(WITHDRAW, of(vault, "max")).await.unwrap();
    admin.advance_time(101).await.unwrap();
    assert_has!(world.commit(&preview).await.unwrap_err(), "SAFETY_UNDECLARED_EFFECT", "epoch");

    admin.execute(vault, ISymbiotic::setDepositWhitelistCall { status: true }).await.unwrap();
    assert_has!(world.refused(OVER_LIMIT, DEPOSIT, of(vault, "1")).await, "whitelist");
}

#[tokio::test]
async fn a_tokenized_vault_on_no_list_is_found_and_left_however_old_the_withdrawal() {
    let world = World::with(&[Protocol::Symbiotic], |_, _| {}).await;
    let (admin, vault, wbtc) =
        (world.devnet.admin(), tokenized(&world).await, world.devnet.token("WBTC"));
    let (owner, amount) = (world.address(), U256::from(10_000_000));
    admin.execute(wbtc, ISymbiotic::approveCall { spender: vault, amount }).await.unwrap();
    admin.execute(vault, ISymbiotic::depositCall { onBehalfOf: owner, amount }).await.unwrap();
    assert_eq!(world.held_in("symbiotic").await.1, 6_000.0);
    // In the deposit's own second, which is when gas is estimated, a withdrawal is far cheaper.
    admin.command("evm_increaseTime", [5]).await.unwrap();
    world.verified(WITHDRAW, of(vault, "0.04")).await;

    admin.advance_time(300 * 3600).await.unwrap();
    let (labels, usd) = world.held_in("symbiotic").await;
    assert_eq!((labels.len(), usd), (2, 6_000.0));
    assert_eq!(change(&world.verified(CLAIM, json!({ "vault": vault })).await, wbtc), 4_000_000);
    world.allow(AllowKind::Venue, vault).await;
    world.verified(DEPOSIT, of(vault, "0.01")).await;
    assert_eq!(world.balance(vault).await, U256::from(7_000_000));
}

/// Where a migration writes: OpenZeppelin's slot of `Initializable`, and ERC-1967's. No migration
/// past version 2 is published, so the tests write there themselves.
const VERSION: B256 = b256!("f0c57e16840df040f15088dc2f81fe391c3923bec73e23a9662efc9c229c6a00");
const CODE: B256 = b256!("360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc");

/// A stake of 2 wstETH, in a vault that then gets 3 written in one slot.
async fn migrated(slot: B256) -> (World, Address) {
    let (world, vault) = start().await;
    world.allow(AllowKind::Venue, vault).await;
    world.verified(DEPOSIT, of(vault, "2")).await;
    let write = (vault, slot, B256::with_last_byte(0x03));
    world.devnet.admin().command("anvil_setStorageAt", write).await.unwrap();
    world.devnet.admin().advance_time(60).await.unwrap();
    (world, vault)
}

#[tokio::test]
async fn a_vault_of_a_later_version_takes_nothing_and_gives_all_back() {
    let (world, vault) = migrated(VERSION).await;
    assert_has!(world.refused("DATA_NOT_A_VAULT", DEPOSIT, of(vault, "0.1")).await, "version 3");
    let stake = world.look(POSITION, json!({})).await["vaults"][0].take();
    assert_eq!((raw(&stake["active"]), raw(&stake["deposit_limit"])), (wei("2"), U256::ZERO));

    world.verified(WITHDRAW, of(vault, "1")).await;
    world.devnet.admin().advance_time(60).await.unwrap();
    world.verified(EXIT, json!({})).await;
    world.devnet.admin().advance_time(2 * WEEK).await.unwrap();
    let claimed = world.verified(CLAIM, json!({ "vault": vault })).await;
    assert_eq!(U256::from(change(&claimed, world.devnet.token("wstETH"))), wei("2"));
}

#[tokio::test]
async fn a_vault_that_cannot_be_read_is_named() {
    let (world, vault) = migrated(CODE).await;
    assert_eq!(world.look(POSITION, json!({})).await["unreadable"], json!([vault.to_string()]));
    let coverage = world.look("data_get_portfolio", json!({})).await["coverage"][0].take();
    assert_eq!(coverage["complete"], false);
    assert_has!(coverage["protocols"], vault);
    assert_has!(world.refused("EXECUTION_CANNOT_EXIT", EXIT, json!({})).await, vault);
}

#[tokio::test]
async fn a_vault_of_version_3_is_left_to_the_vault_tools_and_is_no_gap() {
    let (world, vault) = start().await;
    world.allow(AllowKind::Venue, vault).await;
    world.overlay(vault, "Erc4626Only").await;
    assert_has!(world.refused("DATA_NOT_A_VAULT", DEPOSIT, of(vault, "1")).await, "`vault_`");
    assert!(!world.look(POSITION, json!({})).await.to_string().contains(&vault.to_string()));
}
