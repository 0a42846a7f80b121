//! `intel_compare_yields`, over Pendle, a vault, and a source that fails.

use bardo_tools::json;
use bardo_tools::runtime::yields::{YIELD_SOURCES, YieldSource};
use bardo_tools_testkit::assert_near;

use super::*;
use crate::vault::{IVault, Vault, dollars};

#[linkme::distributed_slice(YIELD_SOURCES)]
static BROKEN: YieldSource = YieldSource {
    protocol: "broken",
    offers: |_, view, _| {
        let is_ours = view.spec().find_contract(USDC_MARKET).is_some();
        Box::pin(async move {
            if is_ours { Err(Code::INTERNAL.error("It is down.")) } else { Ok(Vec::new()) }
        })
    },
};

#[tokio::test]
async fn offers_are_ranked_and_a_failing_source_hides_none() {
    let it = Pendle::start().await;
    let (world, stranger) = (&it.world, it.world.devnet.account(1).address);
    let vaults =
        [Vault::allowed(world).await, Vault::allowed(world).await, Vault::quirky(world).await];
    for vault in vaults {
        vault.credit(stranger, dollars(10_000)).await;
    }
    it.pass(365 * DAY / 100).await;
    // A hundredth of a year earns 0.1%, 0.02% and 1%.
    for (vault, gain) in vaults.into_iter().zip([10, 2, 100]) {
        vault.set(IVault::setBoastCall { value: dollars(gain) }).await;
    }

    let found = world.look("intel_compare_yields", json!({ "token": "usdc" })).await;
    let offers = found["offers"].as_array().unwrap();
    let ids: Vec<_> = offers.iter().map(|offer| offer["id"].as_str().unwrap()).collect();
    assert_eq!(ids, [vaults[0].address, it.market, vaults[1].address].map(|at| at.to_string()));
    assert_near(&offers[0]["apy_percent"], 100.0 * (1.001_f64.powi(100) - 1.0), 0.002);
    let market = world.look("pendle_get_market", it.all()).await;
    assert_eq!(offers[1]["apy_percent"], market["fixed_apy_percent"]);
    assert_eq!(offers[1]["fixed_until"], it.expiry);
    let failed: Vec<_> =
        found["sources"].as_array().unwrap().iter().filter(|it| !it["error"].is_null()).collect();
    assert_eq!((failed.len(), &failed[0]["protocol"]), (1, &json!("broken")));

    let for_coin = world.look("intel_compare_yields", json!({ "token": "ETH" })).await;
    assert_eq!(
        for_coin["offers"][0]["id"],
        world.devnet.contract("pendle_weth_market").to_string()
    );
    it.pass_until(it.expiry).await;
    assert_eq!(
        world.look("intel_compare_yields", json!({ "token": "ETH" })).await["offers"],
        json!([])
    );
}
