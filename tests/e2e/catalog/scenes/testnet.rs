//! A snapshot to go back to, a devnet to stop, and an endpoint that answers.

use bardo_tools::json;

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    match scene.tool.name {
        "testnet_revert" => {
            let saved = scene.golem.call("testnet_snapshot", json!({})).await.unwrap();
            scene.arguments["snapshot_id"] = saved["snapshot_id"].clone();
        }
        "testnet_setup_local" => scene.configure(|settings| settings.chains.clear()),
        "testnet_stop_local" => {
            scene.configure(|settings| settings.chains.clear());
            scene.golem.call("testnet_setup_local", json!({})).await.unwrap();
        }
        "bootstrap_configure_rpc" => scene.arguments["url"] = scene.devnet.rpc_url().into(),
        _ => {}
    }
}
