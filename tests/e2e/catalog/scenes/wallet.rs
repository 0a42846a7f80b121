//! Transfers.

use bardo_tools::AllowKind;

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    if let "wallet_transfer_token" | "wallet_migrate" = scene.tool.name {
        scene.allow(AllowKind::Recipient, "recipient").await;
    }
}
