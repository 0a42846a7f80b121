//! Stakes to wrap, restake and withdraw, and withdrawals whose wait is over.

use bardo_tools::{AllowKind, Category, json};

use super::Scene;

const VAULT: &str = "0x0000000000000000000000000000000000005b10";
const TWO_EPOCHS: u64 = 14 * 24 * 3600;

pub(super) async fn set(scene: &mut Scene<'_>) {
    if ![Category::Staking, Category::Restaking].contains(&scene.tool.category) {
        return;
    }
    let (name, devnet, admin) = (scene.tool.name, scene.devnet, scene.devnet.admin());
    let vault = devnet.contract("symbiotic_vault");
    if scene.mentions(VAULT) {
        scene.replace(VAULT, vault.to_string());
    }
    for venue in ["eigenlayer_steth_strategy", "eigenlayer_operator", "symbiotic_vault"] {
        let address = devnet.contract(venue).into();
        scene.golem.owner().allow(AllowKind::Venue, address, None).await.unwrap();
    }
    scene.write_example("lido_stake").await;

    let earlier: &[&str] = match name {
        "lido_unwrap" => &["lido_wrap"],
        "lido_get_position" | "lido_claim_withdrawal" => &["lido_request_withdrawal"],
        "eigenlayer_queue_withdrawal" => &["eigenlayer_deposit_lst"],
        "eigenlayer_undelegate" => &["eigenlayer_deposit_lst", "eigenlayer_delegate"],
        "eigenlayer_get_position" | "eigenlayer_complete_withdrawal" => {
            &["eigenlayer_deposit_lst", "eigenlayer_queue_withdrawal"]
        }
        _ if name.starts_with("symbiotic") => &["lido_wrap"],
        _ => &[],
    };
    for tool in earlier {
        scene.write_example(tool).await;
    }
    let in_vault = async |tool, amount| {
        scene.write(tool, json!({ "vault": vault, "amount": amount })).await.unwrap();
    };
    match name {
        "lido_claim_withdrawal" => admin.report_to_lido(80, true).await.unwrap(),
        "eigenlayer_complete_withdrawal" => admin.mine(11).await.unwrap(),
        "symbiotic_withdraw" => in_vault("symbiotic_deposit", "max").await,
        "symbiotic_get_position" | "symbiotic_claim" => {
            in_vault("symbiotic_deposit", "max").await;
            in_vault("symbiotic_withdraw", "0.1").await;
            admin.advance_time(TWO_EPOCHS).await.unwrap();
        }
        _ => {}
    }
}
