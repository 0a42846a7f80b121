//! The placeholders for an action's id, in any tool's example.

use std::time::Duration;

use bardo_tools::json;

use super::Scene;

const ANY_WRITE: &str = "uniswap_execute_swap";

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.mentions("act_previewed") {
        let id = scene.preview_example(ANY_WRITE).await;
        scene.replace("act_previewed", id);
    }
    if scene.mentions("act_pending") {
        scene.configure(|settings| settings.tools.commit_wait_seconds = 0);
        scene.devnet.set_block_time(Some(Duration::MAX)).await.unwrap();
        let id = scene.preview_example(ANY_WRITE).await;
        let result = scene.golem.call("commit_action", json!({ "action_id": id })).await.unwrap();
        assert_eq!(result["status"], "pending");
        scene.replace("act_pending", id);
    }
}
