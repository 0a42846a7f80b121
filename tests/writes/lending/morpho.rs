//! Deposits and loans on Morpho, in the owner's markets and in a stranger's.

use bardo_tools::AllowKind;

use super::*;
use crate::support::change;
use crate::vault::dollars;

const NOT_ALLOWED: &str = "SAFETY_VENUE_NOT_ALLOWED";

impl Lenders {
    /// What Morpho would answer the sender, at the latest block.
    async fn would<C: SolCall>(&self, from: Address, call: C) -> C::Return {
        let (to, input) = (self.devnet.contract("morpho"), Bytes::from(call.abi_encode()));
        let request = (json!({ "from": from, "to": to, "input": input }), "latest");
        let answer: Bytes = self.devnet.admin().request("eth_call", request).await.unwrap();
        C::abi_decode_returns(&answer).unwrap()
    }
}

#[tokio::test]
async fn a_life_cycle_gives_morphos_own_figures_and_leaves_no_share_behind() {
    let world = Lenders::start().await;
    let (admin, morpho, usdc) =
        (world.devnet.admin(), world.devnet.contract("morpho"), world.devnet.token("USDC"));
    let (weth_before, owner, market) =
        (world.held("WETH").await, world.address(), world.market_params().await);
    assert_eq!(change(&world.morpho("supply", "100").await["actual"], usdc), -100_000_000);
    world.morpho("supply", "4900").await;
    world.morpho("supply_collateral", "1").await;
    world.morpho("borrow", "1500").await;
    admin.execute(usdc, approveCall { spender: morpho, amount: U256::MAX }).await.unwrap();
    world.wait(20 * DAY).await;

    let position = world.look("morpho_get_user_position", json!({ "market": "weth / usdc" })).await;
    let ([lent, owed, collateral], assets) = (world.morpho_shares().await, U256::ZERO);
    let all_out = withdrawCall { market, assets, shares: lent, owner, to: owner };
    let all_back = repayCall { market, assets, shares: owed, owner, data: Bytes::new() };
    let deposit = world.would(owner, all_out).await.paid;
    let debt = world.would(admin.deployer(), all_back).await.paid;
    let ours = ["supplied", "borrowed", "collateral"].map(|it| raw(&position[it]["amount"]));
    assert_eq!(ours, [deposit, debt, collateral]);
    assert!((number(&position["health_factor"]) - 2_580e6 / f64::from(debt)).abs() < 1e-9);
    for (field, start, end) in
        [("supply_apy_percent", 5e9, deposit), ("borrow_apy_percent", 15e8, debt)]
    {
        let grown = (1.0 + number(&position[field]) / 100.0).powf(20.0 / 365.0) - 1.0;
        assert!(((f64::from(end) / start - 1.0) / grown - 1.0).abs() < 0.02, "{position:#}");
    }
    let info = world.look("morpho_get_market_info", json!({ "market": world.market_id() })).await;
    assert_eq!(
        json!([info["oracle_price"], info["lltv_percent"], info["allowed"]]),
        json!(["3000", "86", true])
    );

    let partly = world.morpho("repay", "500").await;
    assert_has!(partly["actual"]["other_changes"], "the debt in Morpho market");
    assert_eq!(change(&world.morpho("withdraw", "100").await["actual"], usdc), 100_000_000);
    let repaid = world.write_later("morpho_repay", of_market(MARKET, "max")).await;
    let withdrawn = world.write_later("morpho_withdraw", of_market(MARKET, "max")).await;
    world.morpho("withdraw_collateral", "max").await;
    assert!(U256::from(-change(&repaid["actual"], usdc)) > debt - dollars(500));
    assert!(U256::from(change(&withdrawn["actual"], usdc)) > deposit - dollars(100));
    assert_eq!(world.morpho_shares().await, [U256::ZERO; 3]);
    assert_eq!(
        (world.held("WETH").await, world.allowance(usdc, morpho).await),
        (weth_before, U256::ZERO)
    );
}

#[tokio::test]
async fn a_market_is_a_venue_of_its_own_even_with_an_allowed_markets_oracle() {
    let world = Lenders::start().await;
    // It prices DAI as if it were ether, so a little DAI would borrow every deposit.
    let (id, _) = world.create_market(|market| market.collateral = world.devnet.token("DAI")).await;
    let info = world.look("morpho_get_market_info", json!({ "market": id })).await;
    let venue = info["venue"].as_str().unwrap();
    assert_eq!(info["allowed"], false);
    for tool in ["morpho_supply", "morpho_supply_collateral"] {
        assert_has!(world.refused(NOT_ALLOWED, tool, of_market(id, "100")).await, venue);
    }
    let of = |token| json!({ "token": token, "markets": [id, world.market_id()] });
    assert_has!(world.call("lending_compare_rates", of("DAI")).await.unwrap_err(), "lends DAI");
    let compared = world.look("lending_compare_rates", of("USDC")).await;
    assert_eq!(compared["lenders"].as_array().unwrap().len(), 4, "a listed market is shown once");
    let last = &compared["lenders"][3];
    assert_eq!(json!([last["id"], last["can_supply"]]), json!([id, false]));
    assert_eq!(compared["best_to_supply"], compared["lenders"][0]["id"]);
    assert_eq!(compared["lenders"][0]["protocol"], "aave_v3");
    assert_eq!(compared["best_to_borrow"], json!(world.devnet.info().morpho_markets[1]));

    world.allow(AllowKind::Venue, venue.parse().unwrap()).await;
    world.write("morpho_supply", of_market(id, "100")).await;
    // A market that the owner no longer lists takes nothing in, and lets everything out.
    world.morpho("supply", "100").await;
    let wary = world.another(|it| it.chains.get_mut("devnet").unwrap().morpho_markets.clear());
    let arguments = of_market(world.market_id(), "max");
    assert_eq!(
        wary.call("morpho_supply", arguments.clone()).await.unwrap_err().code(),
        NOT_ALLOWED
    );
    assert_eq!(wary.call("morpho_withdraw", arguments).await.unwrap()["status"], "confirmed");

    for (market, code) in [
        ("USDC/WETH".to_owned(), "DATA_NO_MARKET"),
        (B256::ZERO.to_string(), "DATA_NO_MARKET"),
        (venue.to_owned(), "VALIDATION_INVALID_ARGUMENT"),
    ] {
        world.refused(code, "morpho_supply", of_market(market, "1")).await;
    }
}

#[tokio::test]
async fn the_health_floor_holds_and_a_dead_oracle_locks_nothing_in() {
    let world = Lenders::start().await;
    world.morpho("supply_collateral", "1").await;
    world
        .only_one_of("morpho_borrow", [of_market(MARKET, "1000"), of_market(MARKET, "1001")])
        .await;
    world.refused(HEALTH, "morpho_withdraw_collateral", of_market(MARKET, "0.5")).await;
    world.morpho("withdraw_collateral", "max").await;
    let position = world.look("morpho_get_user_position", json!({ "market": MARKET })).await;
    assert!((1.5..1.52).contains(&number(&position["health_factor"])), "{position:#}");

    let (oracle, reverts) = (world.market_params().await.oracle, "0x60006000fd");
    world.devnet.admin().command("anvil_setCode", (oracle, reverts)).await.unwrap();
    world.wait(1).await;
    world.refused("DATA_NO_PRICE", "morpho_borrow", of_market(MARKET, "1")).await;
    world.morpho("repay", "max").await;
    world.morpho("withdraw_collateral", "max").await;
    assert_eq!(world.morpho_shares().await, [U256::ZERO; 3]);
}

#[tokio::test]
async fn a_market_without_a_collateral_token_refuses_collateral_and_loans() {
    let world = Lenders::start().await;
    let (id, _) = world.create_market(|market| market.collateral = Address::ZERO).await;
    for tool in ["morpho_supply_collateral", "morpho_borrow"] {
        let error = world.refused("VALIDATION_INVALID_ARGUMENT", tool, of_market(id, "1")).await;
        assert_has!(error, "takes no collateral");
    }
}

#[tokio::test]
async fn max_takes_what_is_not_lent_out() {
    let world = Lenders::start().await;
    let (admin, morpho) = (world.devnet.admin(), world.devnet.contract("morpho"));
    world.morpho("supply", "1000").await;
    let (market, owner, assets) =
        (world.market_params().await, admin.deployer(), U256::from(10_u128.pow(21)));
    admin.fund(market.collateral, &[owner], assets).await.unwrap();
    admin
        .execute(market.collateral, approveCall { spender: morpho, amount: assets })
        .await
        .unwrap();
    admin
        .execute(morpho, supplyCollateralCall { market, assets, owner, data: Bytes::new() })
        .await
        .unwrap();
    let all_but_400 =
        borrowCall { market, assets: dollars(1_800_600), shares: U256::ZERO, owner, to: owner };
    admin.execute(morpho, all_but_400).await.unwrap();

    let short = "EXECUTION_INSUFFICIENT_LIQUIDITY";
    assert_has!(
        world.refused(short, "morpho_withdraw", of_market(MARKET, "500")).await,
        "Only 400 USDC"
    );
    assert_eq!(change(&world.morpho("withdraw", "max").await["actual"], market.loan), 400_000_000);
    world.refused(short, "morpho_withdraw", of_market(MARKET, "max")).await;
}
