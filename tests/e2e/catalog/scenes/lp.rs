//! A position that has earned fees.

use bardo_tools::json;
use bardo_tools::prelude::*;

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.tool.name == "uniswap_lp_remove_v2_liquidity" {
        scene.write_example("uniswap_lp_add_v2_liquidity").await;
    }
    let is_ours = ["uniswap_lp_", "data_get_position", "deriv_"]
        .iter()
        .any(|of| scene.tool.name.starts_with(of));
    if !is_ours || scene.arguments["position_id"].is_null() {
        return;
    }
    // It is the position manager's first.
    assert_eq!(scene.arguments["position_id"], json!(1));
    scene.write_example("uniswap_lp_add_liquidity").await;
    let (devnet, dollars) = (scene.devnet, U256::from(10_000_000_000_u64));
    let pool = devnet.v3_pool("WETH", "USDC", 500);
    devnet.admin().swap(pool, devnet.token("USDC"), dollars).await.unwrap();
}
