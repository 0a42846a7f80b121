//! Transfers.

use bardo_tools::AllowKind;
use bardo_tools_testkit::{SMALL_WALLET_KEY, fund_small_wallet};

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.tool.name == "wallet_migrate" {
        scene.configure(|settings| settings.wallet.private_key = Some(SMALL_WALLET_KEY.into()));
        fund_small_wallet(scene.devnet, scene.golem.wallet().unwrap()).await;
    }
    if let "wallet_transfer_token" | "wallet_migrate" = scene.tool.name {
        scene.allow(AllowKind::Recipient, "recipient").await;
    }
}
