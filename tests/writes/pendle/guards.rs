//! Hostile markets, rigged prices, floors and bad arguments.

use bardo_tools::{AllowKind, Limit, json};
use bardo_tools_testkit::{assert_has, assert_near, number};

use super::*;

sol! {
    function createNewMarket(address pt, int256 scalar, int256 anchor, uint80 fee) returns (address);
    function mint(address receiver, uint256 sy, uint256 pt);
    function swapExactPtForSy(address receiver, uint256 pt, bytes data);
    function increaseObservationsCardinalityNext(uint16 count);
    function deposit(address receiver, address token, uint256 amount, uint256 least);
}

const ENTRIES: [&str; 3] = ["pendle_buy_pt", "pendle_buy_yt", "pendle_add_lp"];

#[tokio::test]
async fn a_market_takes_money_only_while_allowed_and_always_gives_it_back() {
    let it = Pendle::open(USDC_MARKET, false).await;
    let world = &it.world;
    assert_eq!(world.look("pendle_get_market", it.all()).await["allowed"], false);
    for tool in ENTRIES {
        let error = world.refused("SAFETY_VENUE_NOT_ALLOWED", tool, it.amount("100")).await;
        assert_has!(error, it.market.to_string());
    }
    world.allow(AllowKind::Venue, it.market).await;
    for tool in ENTRIES {
        it.write(tool, "100").await;
    }

    world.owner().disallow(AllowKind::Venue, it.market.into(), None).await.unwrap();
    world.refused("SAFETY_VENUE_NOT_ALLOWED", "pendle_sell_pt", it.amount("max")).await;
    assert_eq!(it.holding("pt").await["usd"], json!(null));
    world.call("emergency_halt", json!({ "reason": "a drill" })).await.unwrap();
    it.write("pendle_remove_lp", "max").await;
    it.write("pendle_redeem", "50").await;
    world.write("safety_emergency_exit", json!({})).await;
    for token in [it.market, it.pt, it.yt] {
        assert_eq!(it.balance(token).await, 0);
    }
}

#[tokio::test]
async fn an_impostor_cannot_have_the_wallets_tokens_redeemed_to_it() {
    const SOURCES: &[(&str, &str)] = &[("Impostor.sol", include_str!("Impostor.sol"))];
    let it = Pendle::start().await;
    let (world, devnet) = (&it.world, &it.world.devnet);
    let mut code = bardo_tools_devnet::compile("Impostor", SOURCES).await.unwrap();
    code.extend(
        [it.usdc(), devnet.contract("pendle_v7_market_factory")]
            .iter()
            .flat_map(Address::into_word),
    );
    let impostor = devnet.admin().deploy("Impostor", code).await.unwrap();
    for market in [impostor, it.pt, it.usdc(), Address::repeat_byte(7)] {
        world
            .refused("DATA_NOT_A_PENDLE_MARKET", "pendle_redeem", json!({ "market": market }))
            .await;
    }
}

#[tokio::test]
async fn a_rigged_price_moves_no_reference() {
    let it = Pendle::start().await;
    it.write("pendle_buy_yt", "100").await;
    let (fair, preview) =
        (it.price(it.yt).await, it.world.preview("pendle_buy_pt", it.amount("1000")).await);
    it.stranger_buys_pt("900000").await;

    let refusal = it.world.commit(&preview.unwrap()).await.unwrap_err();
    assert_eq!(refusal.code(), "EXECUTION_PRICE_MOVED");
    assert_has!(refusal.outside_text().unwrap(), "INSUFFICIENT_PT_OUT");
    assert_near(&it.price(it.yt).await["price"], number(&fair["price"]), 0.03);
    let error = it.world.refused("SAFETY_PRICE_IMPACT", "pendle_sell_yt", it.amount("max")).await;
    assert_has!(error, "from the reference price");
}

#[tokio::test]
async fn a_donation_or_a_lost_peg_is_not_taken_at_the_sys_word() {
    let it = Pendle::start().await;
    let fair = number(&it.price(it.pt).await["price"]);
    it.send(it.sy, setDiscountCall { bps: U256::from(1_000) }).await;
    assert_near(&it.price(it.pt).await["price"], 0.9 * fair, 1e-4);
    it.world.refused("SAFETY_PRICE_IMPACT", "pendle_buy_pt", it.amount("100")).await;

    it.send(it.sy, setDiscountCall { bps: U256::ZERO }).await;
    it.scale_rate(110).await;
    it.world.refused("SAFETY_NO_REFERENCE_PRICE", "pendle_add_lp", it.amount("100")).await;
}

/// A wallet with PT, YT and the liquidity of a new market, which has one slot for observations and
/// is the only one allowed.
async fn in_a_new_market() -> Pendle {
    let mut it = Pendle::open(USDC_MARKET, false).await;
    it.world.allow(AllowKind::Venue, it.market).await;
    it.write("pendle_buy_pt", "7000").await;
    it.write("pendle_buy_yt", "100").await;
    it.world.owner().disallow(AllowKind::Venue, it.market.into(), None).await.unwrap();
    let (devnet, wallet) = (&it.world.devnet, it.world.address());
    let [scalar, anchor] = [40_u128, 2].map(|whole| (whole * 10_u128.pow(18)).try_into().unwrap());
    let create =
        createNewMarketCall { pt: it.pt, scalar, anchor, fee: U256::from(10_u64.pow(15)).to() };
    let factory = devnet.contract("pendle_v7_market_factory");
    let market = it.call(factory, create.clone()).await;
    it.send(factory, create).await;
    let (amount, least) = (U256::from(5_000_000_000_u64), U256::ZERO);
    it.send(it.usdc(), IERC20::approveCall { spender: it.sy, value: amount }).await;
    it.send(it.sy, depositCall { receiver: market, token: it.usdc(), amount, least }).await;
    let transfer = IERC20::transferCall { to: market, value: amount };
    devnet.admin().send(wallet, it.pt, transfer, U256::ZERO).await.unwrap();
    let sy = devnet.admin().balance(it.sy, market).await.unwrap();
    it.send(market, mintCall { receiver: wallet, sy, pt: amount }).await;

    it.market = market;
    it.world.allow(AllowKind::Venue, market).await;
    it
}

#[tokio::test]
async fn no_money_goes_in_without_an_average_that_lasts() {
    let it = in_a_new_market().await;
    for is_quiet in [false, true] {
        let market = it.world.look("pendle_get_market", it.all()).await;
        assert_eq!(market["pt"]["price"].is_string(), is_quiet);
        assert_eq!(market["oracle_ready"], false);
        for tool in ENTRIES {
            it.world.refused("SAFETY_NO_REFERENCE_PRICE", tool, it.amount("1")).await;
        }
        it.pass(1_900).await;
    }
    it.send(it.market, increaseObservationsCardinalityNextCall { count: 64 }).await;
    assert_eq!(it.world.look("pendle_get_market", it.all()).await["oracle_ready"], true);
    it.write("pendle_buy_pt", "1").await;
}

#[tokio::test]
async fn an_exit_sells_nothing_once_a_trade_has_erased_the_average() {
    let it = in_a_new_market().await;
    let (world, admin, pt) = (&it.world, it.world.devnet.admin(), U256::from(1_000_000_000));
    it.pass(1_900).await;
    let transfer = IERC20::transferCall { to: it.market, value: pt };
    admin.send(world.address(), it.pt, transfer, U256::ZERO).await.unwrap();
    let receiver = admin.deployer();
    it.send(it.market, swapExactPtForSyCall { receiver, pt, data: Vec::new().into() }).await;
    let (held_pt, held_yt) = (it.balance(it.pt).await, it.balance(it.yt).await);

    let tenth = Amount::new(world.balance(it.market).await / U256::from(10), 18).to_string();
    let removal = world.preview("pendle_remove_lp", it.amount(&tenth)).await.unwrap();
    assert_has!(removal["summary"], "the PT is left unsold");
    world.commit(&removal).await.unwrap();
    assert!(it.balance(it.pt).await > held_pt);

    let exit = world.preview(EXIT, json!({})).await.unwrap();
    assert_has!(exit["summary"], "its PT is not sold", "its YT is not sold");
    world.commit(&exit).await.unwrap();
    assert_eq!((it.balance(it.market).await, it.balance(it.yt).await), (0, held_yt));
    assert!(it.balance(it.pt).await > held_pt + 5_900_000_000);
}

#[tokio::test]
async fn an_exit_without_a_reference_price_is_held_to_the_markets_average() {
    let it = Pendle::open(USDC_MARKET, false).await;
    it.world.allow(AllowKind::Venue, it.market).await;
    it.write("pendle_buy_yt", "100").await;
    it.stranger_buys_pt("900000").await;
    it.world.owner().disallow(AllowKind::Venue, it.market.into(), None).await.unwrap();
    let error = it.world.refused("EXECUTION_CANNOT_EXIT", EXIT, json!({})).await;
    assert_has!(error, it.yt.to_string(), "impact");
}

#[tokio::test]
async fn every_floor_is_in_the_calldata() {
    let it = Pendle::start().await;
    for tool in ENTRIES {
        it.write(tool, "100").await;
    }
    let both = json!({ "market": it.market, "amount": "max", "keep_pt": true });
    let exits = ["pendle_sell_pt", "pendle_sell_yt", "pendle_redeem"];
    let cases = ENTRIES.into_iter().chain(exits).map(|tool| (tool, it.amount("100")));
    for (tool, arguments) in
        cases.chain([("pendle_remove_lp", it.amount("max")), ("pendle_remove_lp", both)])
    {
        let request = json!({ "tool": tool, "arguments": arguments, "from": it.world.address() });
        let preview = it.world.call("preview_action", request).await.unwrap();
        let changes = preview["balance_changes"].as_array().unwrap().iter();
        let gains: Vec<_> = changes.filter(|change| number(&change["at_worst"]) > 0.0).collect();
        assert!(!gains.is_empty(), "{preview:#}");
        for gain in gains {
            assert_near(&gain["at_worst"], 0.995 * number(&gain["amount"]), 2e-4);
            assert_has!(preview["transactions"], format!("{:064x}", raw(&gain["at_worst"])));
        }
    }
}

#[tokio::test]
async fn bad_requests_name_their_cause() {
    let it = Pendle::start().await;
    let (world, invalid) = (&it.world, "VALIDATION_INVALID_ARGUMENT");
    let misspelt = json!({ "market": "pendle_usd_market", "amount": "1" });
    assert_has!(world.refused(invalid, "pendle_buy_pt", misspelt).await, USDC_MARKET);
    let in_dai = json!({ "market": it.market, "amount": "1", "token": "DAI" });
    assert_has!(world.refused(invalid, "pendle_buy_pt", in_dai).await, "[USDC]");
    world.refused("WALLET_INSUFFICIENT_BALANCE", "pendle_buy_pt", it.amount("2000000")).await;
    world.refused("WALLET_INSUFFICIENT_BALANCE", "pendle_sell_yt", it.amount("max")).await;
    world.refused("ROUTING_NO_QUOTE", "pendle_buy_pt", it.amount("0.000001")).await;
    let loose = json!({ "market": it.market, "amount": "100", "slippage_bps": 500 });
    world.refused("SAFETY_SLIPPAGE", "pendle_buy_pt", loose).await;
    world.set_limit(Limit::MaxValuePerTx, "1000000").await;
    assert_has!(
        world.refused("SAFETY_PRICE_IMPACT", "pendle_buy_yt", it.amount("50000")).await,
        "Trade less"
    );

    let cautious = world.another(|settings| settings.tools.profile = "conservative".into());
    assert!(cautious.tool("pendle_buy_yt").is_err() && cautious.tool("pendle_buy_pt").is_ok());
}
