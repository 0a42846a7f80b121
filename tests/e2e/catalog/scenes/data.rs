//! The placeholder for a transaction's hash.

use bardo_tools::Value;

use super::Scene;

const ANY_TRANSACTION: &str = "0x1111111111111111111111111111111111111111111111111111111111111111";

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.tool.name == "data_get_transaction" {
        let latest = scene.devnet.admin().request("eth_getBlockByNumber", ("latest", false));
        let mut block: Value = latest.await.unwrap();
        scene.replace(ANY_TRANSACTION, block["transactions"][0].take());
    }
}
