//! Something to audit and to revoke.

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    if let "safety_audit_approvals" | "safety_batch_revoke_approvals" = scene.tool.name {
        scene.write_example("uniswap_approve_token").await;
    }
}
