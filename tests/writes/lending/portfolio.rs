//! Both lenders in the tools that know of neither.

use bardo_tools::AllowKind;
use bardo_tools::runtime::spec::venue_of;
use bardo_tools::runtime::yields::YIELD_SOURCES;

use super::*;
use crate::vault::dollars;

const EXIT: &str = "safety_emergency_exit";

sol! {
    interface IPool {
        function supply(address asset, uint256 amount, address owner, uint16 referral) external;
        function borrow(address asset, uint256 amount, uint256 mode, uint16 referral, address owner) external;
    }
}

impl Lenders {
    /// A loan and a deposit at each lender.
    async fn enter_both(&self) {
        self.aave("supply", "WETH", "1").await;
        self.aave("supply", "DAI", "200").await;
        self.aave("borrow", "USDC", "1500").await;
        self.morpho("supply", "300").await;
        self.morpho("supply_collateral", "1").await;
        self.morpho("borrow", "1000").await;
        self.wait(DAY).await;
    }

    /// Calls the emergency exit until it has nothing more to do, and gives its last answer.
    async fn exit_all(&self) -> Error {
        for _ in 0..5 {
            match self.call(EXIT, json!({})).await {
                Ok(result) => assert_eq!(result["status"], "confirmed", "{result:#}"),
                Err(error) => return error,
            }
        }
        panic!("the exit does not end");
    }
}

#[tokio::test]
async fn positions_are_reported_stressed_watched_and_closed() {
    let world = Lenders::start().await;
    world.enter_both().await;
    let portfolio = world.look("data_get_portfolio", json!({})).await;
    let positions = portfolio["chains"][0]["positions"].as_array().unwrap();
    assert_eq!(positions.len(), 4, "{portfolio:#}");
    let loan = positions.iter().find(|it| it["id"] == "loan").unwrap();
    assert_eq!(raw(&loan["debts"][0]["amount"]), world.aave_balances("USDC").await[1]);
    assert_eq!(
        loan["health_factor"],
        Decimal::scaled(world.aave_totals().await.health, 18).to_string()
    );

    let shocks = json!({ "shocks": [{ "token": "ETH", "change_percent": -45 }] });
    let stress = world.look("safety_simulate_price_stress", shocks).await;
    assert_eq!(json!([stress["liquidations"], stress["positions"][0]["id"]]), json!([1, "loan"]));
    let watched = format!("{}:loan", world.market_id());
    let alert = json!({ "kind": "health_below", "threshold": "1.5", "position": watched });
    world.call("safety_set_alert", alert).await.unwrap();
    let look = async |tool| world.look(tool, json!({})).await;
    assert_eq!(look("safety_check_alerts").await["alerts"][0]["state"], "quiet");
    assert_eq!(look("safety_get_portfolio_health").await["status"], "healthy");

    // The prices that were imagined come true.
    world.devnet.admin().set_feed_prices(&[("WETH", 1_650.0)]).await.unwrap();
    let foreseen = number(&stress["positions"][0]["health_factor"]);
    assert!((foreseen - world.aave_health().await).abs() < 1e-5, "{stress:#}");
    assert_eq!(look("safety_check_alerts").await["alerts"][0]["state"], "triggered");
    assert_eq!(look("safety_get_portfolio_health").await["status"], "critical");

    world.call("emergency_halt", json!({ "reason": "a test" })).await.unwrap();
    assert_eq!(world.preview(EXIT, json!({})).await.unwrap()["details"]["cannot_exit"], json!([]));
    assert_has!(world.exit_all().await, "VALIDATION_NOTHING_TO_DO");
    assert_eq!(world.morpho_shares().await, [U256::ZERO; 3]);
    for token in ["WETH", "USDC", "DAI"] {
        assert_eq!(world.aave_balances(token).await, [U256::ZERO; 2]);
    }
}

#[tokio::test]
async fn an_exit_that_cannot_repay_everything_frees_what_the_repayment_does() {
    let world = Lenders::start().await;
    world.enter_both().await;
    // With the 300 that is lent on Morpho, this is the principal but not the interest.
    world.keep_only("USDC", dollars(2_200)).await;
    assert_has!(world.exit_all().await, "EXECUTION_CANNOT_EXIT", "lending_unwind_loop");

    let locked = world.aave_balances("WETH").await[0] + world.morpho_shares().await[2];
    assert!(!locked.is_zero() && f64::from(locked) < 0.003e18, "{locked}");
    let health = world.look("safety_get_portfolio_health", json!({})).await;
    assert!(number(&health["lowest_health_factor"]) >= 1.65, "{health:#}");
}

#[tokio::test]
async fn an_exit_leaves_a_debt_no_less_healthy_than_it_was() {
    let world = Lenders::start().await;
    world.aave("supply", "WETH", "1").await;
    world.aave("borrow", "USDC", "800").await;
    world.keep_only("USDC", U256::ZERO).await;
    let start = world.aave_health().await;
    assert_has!(
        world.refused("EXECUTION_CANNOT_EXIT", EXIT, json!({})).await,
        "lending_unwind_loop"
    );

    let (admin, usdc) = (world.devnet.admin(), world.devnet.token("USDC"));
    admin.fund(usdc, &[world.address()], dollars(400)).await.unwrap();
    let preview = world.preview(EXIT, json!({})).await.unwrap();
    assert_has!(preview["details"]["cannot_exit"], "aave_v3 position loan", "Only part of it");
    assert_has!(world.exit_all().await, "EXECUTION_CANNOT_EXIT");
    let health = world.aave_health().await;
    assert!((start..start * 1.02).contains(&health), "{start} to {health}");
    assert!(world.aave_balances("USDC").await[1] < dollars(401));
}

#[tokio::test]
async fn a_deposit_that_is_mostly_lent_out_is_named_as_left() {
    let world = Lenders::start().await;
    world.aave("supply", "USDC", "5000").await;
    let (admin, pool) = (world.devnet.admin(), world.devnet.contract("aave_pool"));
    let ([usdc, wbtc], owner) =
        (["USDC", "WBTC"].map(|it| world.devnet.token(it)), admin.deployer());
    let free = raw(
        &about(&world.look("aave_get_rates", json!({})).await["reserves"], "USDC")["liquidity"],
    );
    let amount = U256::from(10_u64.pow(11));
    admin.fund(wbtc, &[owner], amount).await.unwrap();
    admin.execute(wbtc, approveCall { spender: pool, amount }).await.unwrap();
    admin
        .execute(pool, IPool::supplyCall { asset: wbtc, amount, owner, referral: 0 })
        .await
        .unwrap();
    let (amount, mode) = (free - dollars(1_000), U256::from(2));
    admin
        .execute(pool, IPool::borrowCall { asset: usdc, amount, mode, referral: 0, owner })
        .await
        .unwrap();

    let details = world.preview(EXIT, json!({})).await.unwrap()["details"].take();
    assert_has!(details["cannot_exit"], details["done"][0], "Only part of it");
}

#[tokio::test]
async fn a_dead_oracle_hides_no_position_and_stops_no_exit() {
    let world = Lenders::start().await;
    world.enter_both().await;
    let (admin, dead) = (world.devnet.admin(), world.market_params().await.oracle);
    admin.command("anvil_setCode", (dead, "0x60006000fd")).await.unwrap();
    let (assets, sources) = (vec![world.devnet.token("WETH")], vec![dead]);
    let oracle = world.ask_provider(getPriceOracleCall {}).await;
    admin.execute(oracle, setAssetSourcesCall { assets, sources }).await.unwrap();

    let health = world.look("safety_get_portfolio_health", json!({})).await;
    let seen = json!([health["status"], health["positions"], health["lowest_health_factor"]]);
    assert_eq!(seen, json!(["warning", 4, null]), "{health:#}");
    for concern in [0, 1] {
        assert_has!(health["concerns"][concern]["message"], "unknown");
    }
    let alert = json!({ "kind": "health_below", "threshold": "1.5", "position": "loan" });
    world.call("safety_set_alert", alert).await.unwrap();
    assert_eq!(world.look("safety_check_alerts", json!({})).await["alerts"][0]["state"], "unknown");
    let shocks = json!({ "shocks": [{ "token": "ETH", "change_percent": -45 }] });
    let stress = world.look("safety_simulate_price_stress", shocks).await;
    let seen = json!([stress["positions"][0]["liquidated"], stress["coverage"]["complete"]]);
    assert_eq!(seen, json!([null, false]), "{stress:#}");

    let morpho = world.look("morpho_get_user_position", json!({ "market": MARKET })).await;
    let aave = world.look("aave_get_user_summary", json!({})).await;
    for (read, debt) in [
        (&morpho, &morpho["borrowed"]["amount"]),
        (&aave, &about(&aave["reserves"], "USDC")["borrowed"]),
    ] {
        assert_eq!(json!([read["oracle_down"], read["health_factor"]]), json!([true, null]));
        assert!(raw(debt) > dollars(1_000), "{read:#}");
    }

    // It backs no debt, so it need not wait for the repayment.
    world.aave("withdraw", "DAI", "50").await;
    assert_has!(world.exit_all().await, "VALIDATION_NOTHING_TO_DO");
    assert_eq!(world.morpho_shares().await, [U256::ZERO; 3]);
    for token in ["WETH", "USDC", "DAI"] {
        assert_eq!(world.aave_balances(token).await, [U256::ZERO; 2]);
    }
}

#[tokio::test]
async fn a_position_that_a_stranger_planted_is_shown_and_left_out_of_the_exit() {
    let world = Lenders::start().await;
    let (admin, morpho) = (world.devnet.admin(), world.devnet.contract("morpho"));
    let token = admin.deploy_token("BAIT", 18).await.unwrap();
    let (id, market) = world.create_market(|market| market.collateral = token).await;
    let (assets, owner, data) = (dollars(1), world.address(), Bytes::new());
    admin.fund(token, &[admin.deployer()], assets).await.unwrap();
    admin.execute(token, approveCall { spender: morpho, amount: assets }).await.unwrap();
    admin.execute(morpho, supplyCollateralCall { market, assets, owner, data }).await.unwrap();
    world.morpho("supply", "100").await;

    assert_has!(world.exit_all().await, "EXECUTION_CANNOT_EXIT", &format!("{id}:collateral"));
    assert_eq!(
        (world.morpho_shares().await, world.balance(token).await),
        ([U256::ZERO; 3], U256::ZERO)
    );
    world.write("morpho_withdraw_collateral", of_market(id, "max")).await;
    assert_eq!(world.balance(token).await, assets);
}

#[tokio::test]
async fn a_strangers_market_is_left_in_a_call_of_its_own() {
    let world = Lenders::start().await;
    let (admin, morpho) = (world.devnet.admin(), world.devnet.contract("morpho"));
    let dai = world.devnet.token("DAI");
    let (id, market) = world.create_market(|market| market.collateral = dai).await;
    let (assets, owner, data) = (U256::from(10_u64.pow(18)), world.address(), Bytes::new());
    admin.execute(dai, approveCall { spender: morpho, amount: assets }).await.unwrap();
    admin.execute(morpho, supplyCollateralCall { market, assets, owner, data }).await.unwrap();
    world.morpho("supply", "100").await;

    let moved_dai = async || {
        let result = world.write(EXIT, json!({})).await;
        crate::support::change(&result["actual"], dai) != 0
    };
    assert!(!moved_dai().await, "the oracle of {id} could have failed the real exit");
    assert_eq!(world.morpho_shares().await, [U256::ZERO; 3]);
    assert!(moved_dai().await);
}

#[tokio::test]
async fn a_deposit_by_another_account_counts_for_what_is_left_until_its_market_is_allowed() {
    let world = Lenders::start().await;
    let (admin, morpho) = (world.devnet.admin(), world.devnet.contract("morpho"));
    let (id, market) = world.create_market(|it| it.collateral = world.devnet.token("DAI")).await;
    for token in [market.loan, market.collateral] {
        admin.execute(token, approveCall { spender: morpho, amount: U256::MAX }).await.unwrap();
    }
    let (giver, shares, data) = (admin.deployer(), U256::ZERO, Bytes::new);
    let gift =
        supplyCall { market, assets: dollars(1_000), shares, owner: world.address(), data: data() };
    let backing = supplyCollateralCall {
        market,
        assets: U256::from(10_u64.pow(18)),
        owner: giver,
        data: data(),
    };
    let loan = borrowCall { market, assets: dollars(990), shares, owner: giver, to: giver };
    admin.execute(morpho, gift).await.unwrap();
    admin.execute(morpho, backing).await.unwrap();
    admin.execute(morpho, loan).await.unwrap();

    let deposit = async || {
        let portfolio = world.look("data_get_portfolio", json!({})).await;
        let position = &portfolio["chains"][0]["positions"][0];
        (raw(&position["assets"][0]["amount"]), position["label"].clone())
    };
    assert_eq!(deposit().await.0, dollars(10));
    let before = world.held("USDC").await;
    assert_has!(world.exit_all().await, "EXECUTION_CANNOT_EXIT", "lent out");
    assert_eq!(world.held("USDC").await - before, dollars(10));
    let (counted, label) = deposit().await;
    assert_eq!(counted, U256::ZERO);
    assert_has!(label, "Another 990", &venue_of(id).to_string());

    // A deposit through a bundler looks just the same.
    world.allow(AllowKind::Venue, venue_of(id)).await;
    assert!(deposit().await.0 >= dollars(990));
}

#[tokio::test]
async fn both_lenders_offer_their_supply_rates_as_yields() {
    let world = Lenders::start().await;
    let compared = world.look("lending_compare_rates", json!({ "token": "USDC" })).await;
    let (ctx, mut offers) = (world.context(), Vec::new());
    let view = ctx.view(None).await.unwrap();
    let usdc = view.token_at(world.devnet.token("USDC")).await.unwrap();
    for source in
        YIELD_SOURCES.iter().filter(|it| ["aave_v3", "morpho_blue"].contains(&it.protocol))
    {
        offers.extend((source.offers)(ctx, &view, &usdc).await.unwrap());
    }
    offers.sort_by(|a, b| b.apy_percent.cmp(&a.apy_percent));
    let lenders = compared["lenders"].as_array().unwrap().iter();
    let listed: Vec<_> = lenders.map(|it| json!([it["id"], it["supply_apy_percent"]])).collect();
    assert_eq!(offers.iter().map(|it| json!([it.id, it.apy_percent])).collect::<Vec<_>>(), listed);
    assert_eq!(listed.len(), 3);
}
