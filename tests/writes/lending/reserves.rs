//! What Aave's governance sets: caps, freezes, isolation and efficiency modes.

use super::*;

const CLOSED: &str = "EXECUTION_RESERVE_CLOSED";
const CAP: &str = "EXECUTION_RESERVE_CAP";
const NOT_BORROWABLE: &str = "VALIDATION_NOT_BORROWABLE";
const NOT_COLLATERAL: &str = "VALIDATION_NOT_COLLATERAL";

sol! {
    struct Bits { uint256 data; }

    function setSupplyCap(address asset, uint256 whole) external;
    function setBorrowCap(address asset, uint256 whole) external;
    function setDebtCeiling(address asset, uint256 cents) external;
    function getConfiguration(address asset) external view returns (uint256);
    function setConfiguration(address asset, Bits bits) external;
    function setReserveFreeze(address asset, bool on) external;
    function setReservePause(address asset, bool on) external;
    function getReserveData(address asset) external view returns (uint256, uint256, uint256 supplied, uint256, uint256 borrowed, uint256 supplyRate, uint256 borrowRate);
}

#[tokio::test]
async fn markets_equal_aaves_data_provider_in_a_fixed_number_of_requests() {
    let world = Lenders::start().await;
    world.wait(DAY).await;
    world.look("data_get_chains", json!({})).await;
    world.proxy.reset();
    let markets = world.call("aave_get_markets", json!({})).await.unwrap();
    assert!(world.proxy.count("eth_call") <= 4, "{}", world.proxy.count("eth_call"));

    let provider = world.ask_provider(getPoolDataProviderCall {}).await;
    for symbol in ["WETH", "USDC", "USDT", "DAI", "WBTC"] {
        let own =
            world.ask(provider, getReserveDataCall { asset: world.devnet.token(symbol) }).await;
        let ours = about(&markets["reserves"], symbol);
        assert_eq!([raw(&ours["supplied"]), raw(&ours["borrowed"])], [own.supplied, own.borrowed]);
        for (field, ray) in
            [("supply_apy_percent", own.supplyRate), ("borrow_apy_percent", own.borrowRate)]
        {
            let apy = (f64::from(ray) / 1e27).exp_m1() * 100.0;
            assert!((number(&ours[field]) - apy).abs() < 1e-4, "{ours:#}");
        }
    }
    let weth = about(&markets["reserves"], "WETH");
    let terms = ["ltv_bps", "liquidation_threshold_bps", "liquidation_penalty_bps", "price_usd"];
    assert_eq!(json!(terms.map(|it| &weth[it])), json!([8000, 8250, 500, "3000"]));
    assert_eq!(about(&markets["reserves"], "DAI")["debt_ceiling_usd"], "1000000");
    assert_eq!(markets["e_modes"][0]["borrowable"], json!(["USDC", "USDT"]));
    let rates = world.call("aave_get_rates", json!({ "token": "ETH" })).await.unwrap();
    assert_eq!(rates["reserves"][0]["supply_apy_percent"], weth["supply_apy_percent"]);
}

#[tokio::test]
async fn caps_freezes_and_pauses_are_refused_in_words_and_leave_the_way_out_that_aave_does() {
    let world = Lenders::start().await;
    let [weth, usdc] = ["WETH", "USDC"].map(|symbol| world.devnet.token(symbol));
    world.aave("supply", "WETH", "1").await;
    world.aave("borrow", "USDC", "100").await;

    // Interest has run since the chain's state was cached.
    let markets = world.look("aave_get_markets", json!({})).await;
    let whole = |symbol, total: &str| {
        let amount = &about(&markets["reserves"], symbol)[total];
        raw(amount) / U256::from(if symbol == "WETH" { 10_u64.pow(18) } else { 1_000_000 })
    };
    let caps =
        [whole("WETH", "supplied") + U256::from(2), whole("USDC", "borrowed") + U256::from(50)];
    world.govern(setSupplyCapCall { asset: weth, whole: caps[0] }).await;
    world.govern(setBorrowCapCall { asset: usdc, whole: caps[1] }).await;
    assert_has!(
        world.refused(CAP, "aave_supply", of_token("WETH", "2.5")).await,
        "supply cap",
        "only "
    );
    assert_has!(world.refused(CAP, "aave_borrow", of_token("USDC", "60")).await, "borrow cap");

    for asset in [weth, usdc] {
        world.govern(setReserveFreezeCall { asset, on: true }).await;
    }
    assert_has!(world.refused(CLOSED, "aave_supply", of_token("WETH", "0.1")).await, "frozen");
    world.refused(CLOSED, "aave_borrow", of_token("USDC", "1")).await;
    world.aave("withdraw", "WETH", "0.1").await;
    world.aave("repay", "USDC", "10").await;

    // Freezing took WETH's loan-to-value to zero, so it has to leave first.
    world.aave("supply", "USDT", "100").await;
    assert_has!(
        world.refused(NOT_COLLATERAL, "aave_withdraw", of_token("USDT", "1")).await,
        "WETH first"
    );

    world.govern(setReservePauseCall { asset: usdc, on: true }).await;
    assert_has!(world.refused(CLOSED, "aave_repay", of_token("USDC", "max")).await, "paused");
    let markets = world.look("aave_get_markets", json!({})).await;
    let states = ["WETH", "USDC", "DAI"].map(|it| &about(&markets["reserves"], it)["state"]);
    assert_eq!(states, ["frozen", "paused", "open"]);
}

#[tokio::test]
async fn a_rule_that_the_pool_reports_but_does_not_enforce_refuses_nothing() {
    let world = Lenders::start().await;
    world.overlay(world.devnet.contract("aave_pool"), "Alarmist").await;
    let markets = world.look("aave_get_markets", json!({})).await;
    assert_eq!(about(&markets["reserves"], "USDC")["state"], "paused");
    assert_eq!(markets["e_modes"][0]["borrowable"], json!([]));

    world.aave("supply", "USDC", "1000").await;
    world.aave("borrow", "USDT", "100").await;
    world.write("aave_set_emode", json!({ "category_id": 1 })).await;
    world.aave("repay", "USDT", "max").await;
    world.write("aave_set_collateral", json!({ "token": "USDC", "enabled": false })).await;
    world.aave("withdraw", "USDC", "max").await;
    assert_eq!(world.aave_balances("USDC").await, [U256::ZERO; 2]);
}

#[tokio::test]
async fn a_paused_debt_stops_a_loop_but_not_the_exit_from_the_other_debts() {
    let world = Lenders::start().await;
    world.aave("supply", "WETH", "1").await;
    world.aave("borrow", "USDC", "100").await;
    world.aave("borrow", "USDT", "100").await;
    world.govern(setReservePauseCall { asset: world.devnet.token("USDC"), on: true }).await;

    let levered =
        json!({ "collateral": "WETH", "debt": "USDC", "amount": "0.5", "leverage": "1.5" });
    for tool in ["lending_execute_loop", "lending_build_loop"] {
        assert_has!(world.refused(CLOSED, tool, levered.clone()).await, "paused");
    }
    world.write("safety_emergency_exit", json!({})).await;
    assert_eq!(world.aave_balances("USDT").await[1], U256::ZERO);
    assert!(world.aave_balances("USDC").await[1] >= U256::from(100_000_000));
}

#[tokio::test]
async fn isolated_collateral_stands_alone_and_borrows_only_what_aave_lends_against_it() {
    let world = Lenders::start().await;
    let on = |token| json!({ "token": token, "enabled": true });
    let supply = world.preview("aave_supply", of_token("DAI", "1000")).await.unwrap();
    assert_has!(supply["summary"], "backs no loan");
    world.commit(&supply).await.unwrap();
    world.write("aave_set_collateral", on("DAI")).await;
    world.aave("supply", "WETH", "1").await;
    assert_eq!(world.look("aave_get_user_summary", json!({})).await["isolated"], true);

    assert_has!(world.refused(NOT_COLLATERAL, "aave_set_collateral", on("WETH")).await, "isolated");
    world.refused(NOT_BORROWABLE, "aave_borrow", of_token("WBTC", "0.001")).await;
    world.aave("borrow", "USDC", "100").await;
    let (asset, cents) = (world.devnet.token("DAI"), U256::from(15_000));
    world.govern(setDebtCeilingCall { asset, cents }).await;
    assert_has!(world.refused(CAP, "aave_borrow", of_token("USDC", "51")).await, "only 50 USD");
}

#[tokio::test]
async fn an_e_mode_lends_more_of_fewer_tokens_and_cannot_be_left_below_the_floor() {
    let world = Lenders::start().await;
    let mode = |id: u8| json!({ "category_id": id });
    world.aave("supply", "USDC", "1000").await;
    world.aave("borrow", "WETH", "0.01").await;
    world.refused(NOT_BORROWABLE, "aave_set_emode", mode(1)).await;
    world.refused("VALIDATION_INVALID_ARGUMENT", "aave_set_emode", mode(2)).await;
    world.aave("repay", "WETH", "max").await;
    world.refused(HEALTH, "aave_borrow", of_token("USDT", "600")).await;

    world.write("aave_set_emode", mode(1)).await;
    world.aave("borrow", "USDT", "600").await;
    assert!((world.aave_health().await - 950.0 / 600.0).abs() < 1e-4);
    assert_has!(
        world.refused(NOT_BORROWABLE, "aave_borrow", of_token("DAI", "1")).await,
        "E-mode 1"
    );
    world.refused(HEALTH, "aave_set_emode", mode(0)).await;
}

#[tokio::test]
async fn a_siloed_token_is_borrowed_only_alone() {
    let world = Lenders::start().await;
    let (admin, pool) = (world.devnet.admin(), world.devnet.contract("aave_pool"));
    // Aave's configurator silos no reserve that has borrowers, so this acts in its place.
    let (asset, configurator) =
        (world.devnet.token("USDT"), world.ask_provider(getPoolConfiguratorCall {}).await);
    let bits =
        Bits { data: world.ask(pool, getConfigurationCall { asset }).await | (U256::ONE << 62) };
    admin.set_balance(configurator, U256::from(10_u64.pow(18))).await.unwrap();
    admin.send(configurator, pool, setConfigurationCall { asset, bits }, U256::ZERO).await.unwrap();

    world.aave("supply", "WETH", "1").await;
    world.aave("borrow", "USDT", "10").await;
    assert_has!(
        world.refused(NOT_BORROWABLE, "aave_borrow", of_token("USDC", "10")).await,
        "siloed"
    );
    world.aave("borrow", "USDT", "10").await;
}

#[tokio::test]
async fn an_account_is_read_in_a_fixed_number_of_requests() {
    let world = Lenders::start().await;
    for (tool, arguments) in [
        ("aave_get_user_summary", json!({ "account": world.devnet.admin().deployer() })),
        ("morpho_get_user_position", json!({ "market": MARKET })),
        ("lending_compare_rates", json!({ "token": "USDC" })),
    ] {
        world.wait(1).await;
        world.proxy.reset();
        world.look(tool, arguments).await;
        assert!(world.proxy.count("eth_call") <= 4, "{tool}: {}", world.proxy.count("eth_call"));
    }
}
