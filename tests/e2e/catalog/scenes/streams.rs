//! A subscription to poll, and a position to watch.

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.mentions("sub_open") {
        let example = bardo_tools::catalog::linked_tool("stream_price_feed").unwrap().example();
        let mut opened = scene.golem.call("stream_price_feed", example).await.unwrap();
        scene.replace("sub_open", opened["subscription_id"].take());
    }
    if scene.tool.name == "stream_position_alerts" {
        // It is the position manager's first, as the example expects.
        scene.write_example("uniswap_lp_add_liquidity").await;
    }
}
