//! Two hours of fresh trading: the devnet's own history is as old as its cache.

use bardo_tools::Category;
use bardo_tools::prelude::U256;

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    let analyses = matches!(scene.tool.category, Category::Intelligence | Category::Derivatives);
    if !analyses || scene.arguments["hours"].is_null() {
        return;
    }
    let admin = scene.devnet.admin();
    for step in 1..=24_u64 {
        for (token, fee) in [("WETH", 500), ("WBTC", 3_000)] {
            if scene.mentions(token) {
                let (pool, usdc) =
                    (scene.devnet.v3_pool(token, "USDC", fee), scene.devnet.token("USDC"));
                admin.swap(pool, usdc, U256::from(step * 10_000_000)).await.unwrap();
            }
        }
        admin.advance_time(300).await.unwrap();
    }
}
