//! Venues side by side, new tokens, and what they cost in round trips.

use std::time::Duration;

use alloy_primitives::{Address, U256};
use bardo_tools::{Services, ToolContext};
use bardo_tools_devnet::{Pool, full_range, sqrt_price_x96};
use bardo_tools_runtime::Networks;
use bardo_tools_runtime::chain::NetworkSettings;
use bardo_tools_testkit::{Desk, assert_has, assert_near, call, context_with, number, raw};
use serde_json::{Value, json};

use crate::script::{ONE, items, named, tokens};

/// A context with each desk's chain under a name and an id.
fn context_of(chains: [(&str, u64, &Desk); 3]) -> ToolContext {
    let chains = chains.map(|(name, id, desk)| {
        let mut config: toml::Table =
            desk.devnet.config_toml(desk.devnet.rpc_url()).parse().unwrap();
        config["chains"]["devnet"]["id"] = id.cast_signed().into();
        (name.to_owned(), config["chains"]["devnet"].clone().try_into().unwrap())
    });
    let settings =
        NetworkSettings { chains: chains.into(), public_endpoints: false, ..Default::default() };
    let networks = Networks::new(settings, Default::default()).unwrap();
    ToolContext::new(Services::default().with(networks.chains().clone()))
}

#[tokio::test]
async fn venues_are_ranked_over_chains_and_a_failing_chain_is_named() {
    let (here, there) = (Desk::open().await, Desk::open().await);
    let usdc = there.devnet.token("USDC");
    there
        .devnet
        .admin()
        .swap(there.devnet.v3_pool("WETH", "USDC", 500), usdc, U256::from(500_000_000_000_u64))
        .await
        .unwrap();
    there.devnet.admin().command("anvil_setChainId", [31_338]).await.unwrap();
    let ctx = context_of([
        ("devnet", 31_337, &here),
        ("there", 31_338, &there),
        ("mistaken", 31_339, &here),
    ]);

    let trade = json!({ "token_in": "WETH", "token_out": "USDC", "amount": "1" });
    let found = call(&ctx, "intel_compare_venues", trade.clone()).await.unwrap();
    let venues = items(&found["venues"]);
    assert_eq!((venues.len(), &venues[0]["chain"]), (8, &json!("there")), "{found:#}");
    assert!(venues.is_sorted_by_key(|venue| -number(&venue["net_amount_out"])));
    assert_near(
        &venues[0]["net_amount_out"],
        number(&venues[0]["amount_out"]) - number(&venues[0]["gas_usd"]),
        1e-8,
    );
    assert_eq!(found["unavailable"][0]["chain"], "mistaken");

    let v2 =
        venues.iter().find(|venue| venue["chain"] == "devnet" && venue["version"] == "v2").unwrap();
    let weth = here.devnet.token("WETH");
    let pair = here.devnet.pools_of(weth, usdc).find(|pool| pool.tick_spacing().is_none()).unwrap();
    assert_eq!(
        here.devnet.admin().swap(pair, weth, tokens(1)).await.unwrap(),
        raw(&v2["amount_out"])
    );

    let by_address = json!({ "token_in": weth, "token_out": "USDC", "amount": "1" });
    assert_has!(call(&ctx, "intel_compare_venues", by_address).await.unwrap_err(), "Use symbols");
}

/// A new token with a pool against DAI or the native coin, of this many of each.
async fn launch(desk: &Desk, main: Address, size: u128) -> (Address, Pool) {
    let admin = desk.devnet.admin();
    let (token, price) = (admin.deploy_token("NEW", 18).await.unwrap(), sqrt_price_x96(1.0));
    let pool = if main.is_zero() {
        admin.create_v4_pool(token, main, 3_000, 7, Address::ZERO, price).await.unwrap()
    } else {
        admin.create_v3_pool(token, main, 3_000, price).await.unwrap()
    };
    admin.add_liquidity(&pool, full_range(pool.tick_spacing().unwrap()), size * ONE).await.unwrap();
    (token, pool)
}

/// A tool's result from a cold start, and how many round trips it waited for.
async fn counted(desk: &Desk, tool: &str, arguments: Value) -> (Value, usize) {
    desk.proxy.delay(Duration::from_millis(300));
    desk.proxy.reset();
    (desk.read(tool, arguments).await, desk.proxy.round_trips())
}

/// On a busy machine, requests that left together can be counted apart.
const JITTER: usize = 4;

#[tokio::test]
async fn a_search_for_arbitrage_takes_no_longer_over_more_pools() {
    let desk = Desk::open().await;
    let search = async |hubs: usize| {
        let ctx = context_with(&desk.devnet, desk.proxy.url(), |chain| {
            chain.hubs.iter_mut().for_each(|all| all.truncate(hubs))
        });
        desk.proxy.reset();
        let found = call(&ctx, "intel_find_arbitrage", json!({ "token": "WETH", "via": "USDT" }))
            .await
            .unwrap();
        (number(&found["pools_searched"]), desk.proxy.round_trips())
    };
    desk.proxy.delay(Duration::from_millis(300));
    let ((few, trips), (many, more_trips)) = (search(0).await, search(5).await);
    assert!(
        many > few + 20.0 && more_trips <= trips + JITTER,
        "{few}: {trips}, {many}: {more_trips}"
    );
}

#[tokio::test]
async fn new_tokens_are_ranked_by_volume_and_more_of_them_take_no_longer() {
    let desk = Desk::open().await;
    let (admin, dai) = (desk.devnet.admin(), desk.devnet.token("DAI"));
    let from_block = admin.block_number().await.unwrap() + 1;
    let ((quiet, v3), (busy, v4)) =
        (launch(&desk, dai, 100_000).await, launch(&desk, Address::ZERO, 100).await);
    launch(&desk, dai, 1_000).await;
    let sold = admin.swap(&v3, quiet, tokens(10)).await.unwrap();
    for (pool, main, amount) in [(&v3, dai, 50), (&v3, dai, 40), (&v4, Address::ZERO, 1)] {
        admin.swap(pool, main, tokens(amount)).await.unwrap();
    }

    let discover = || counted(&desk, "intel_discover_tokens", json!({ "from_block": from_block }));
    let (found, trips) = discover().await;
    let [first, second] = items(&found["tokens"]) else { panic!("{found:#}") };
    assert_eq!(found["pools_measured"], 3, "the third is too thin to list");
    assert_eq!([first, second].map(|new| *named(&[v3, v4], &new["pool"])), [v4, v3]);
    assert!(first["token"]["address"].as_str().unwrap().eq_ignore_ascii_case(&busy.to_string()));
    assert_eq!([&first["buys"], &first["sells"], &second["buys"], &second["sells"]], [1, 0, 2, 1]);
    assert_near(&first["volume_usd"], 3_000.0, 1e-6);
    assert_near(&second["volume_usd"], 90.0 + f64::from(sold) / 1e18, 1e-4);
    assert_near(&second["depth_usd"], 1_000.0, 0.02);

    for _ in 0..12 {
        launch(&desk, dai, 100_000).await;
    }
    let (found, more_trips) = discover().await;
    assert_eq!(items(&found["tokens"]).len(), 14);
    assert!(more_trips <= trips + JITTER, "{more_trips} round trips, against {trips}");

    let odd = desk
        .read("intel_discover_tokens", json!({ "from_block": 0, "to_block": from_block - 1 }))
        .await;
    assert_eq!(items(&odd["tokens"]).len(), 7, "all the odd tokens but the one with no decimals");
}
