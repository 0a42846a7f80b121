//! Shares to withdraw, move and report on, and an alert to clear.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Category};

use super::Scene;

/// Creation code that returns whatever follows it.
const DEPLOY_THE_REST: [u8; 11] = alloy_primitives::hex!("600b380380600b5f395ff3");

pub(super) async fn set(scene: &mut Scene<'_>) {
    let (name, vault) = (scene.tool.name, scene.devnet.contract("usdc_vault"));
    if scene.tool.category == Category::Vault
        || scene.tool.module.starts_with("bardo_tools_portfolio")
    {
        scene.write_example("vault_deposit").await;
    }
    match name {
        "vault_migrate" => {
            // The asset and its decimals are in the code, so a copy of that is an empty vault.
            let admin = scene.devnet.admin();
            let code: Bytes = admin.request("eth_getCode", (vault, "latest")).await.unwrap();
            let copy = admin.deploy("a vault", [&DEPLOY_THE_REST[..], &code].concat());
            scene.arguments["to_vault"] = copy.await.unwrap().to_string().into();
            scene.allow(AllowKind::Venue, "to_vault").await;
        }
        "wallet_transfer_position" => {
            scene.replace("1", vault.to_string());
            scene.allow(AllowKind::Recipient, "recipient").await;
        }
        "safety_check_alerts" | "safety_clear_alert" => {
            let example = scene.golem.tool("safety_set_alert").unwrap().example();
            let alert = scene.golem.call("safety_set_alert", example).await.unwrap();
            if name == "safety_clear_alert" {
                scene.arguments["alert_id"] = alert["alert_id"].clone();
            }
        }
        _ => {}
    }
}
