//! A subscription to poll, and a position to watch.

use super::Scene;
use crate::streams::positions::mint_v3;

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.mentions("sub_open") {
        let example = bardo_tools::catalog::linked_tool("stream_price_feed").unwrap().example();
        let mut opened = scene.golem.call("stream_price_feed", example).await.unwrap();
        scene.replace("sub_open", opened["subscription_id"].take());
    }
    if scene.tool.name == "stream_position_alerts" {
        scene.arguments["v3_ids"][0] = mint_v3(scene.devnet).await.0.into();
    }
}
