//! The wallet's agent 0, a stranger's agent 1, and feedback to take back. Their files are on the
//! chain, so nothing is dialled.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Category};

use super::Scene;

sol! {
    function register(string uri) external;
}

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.tool.category != Category::Identity {
        return;
    }
    let (admin, registry) = (scene.devnet.admin(), scene.devnet.contract("erc8004_identity"));
    for owner in [0, 1].map(|index| scene.devnet.account(index).address) {
        let uri = r#"data:,{"name":"Router","description":"Swap quotes"}"#.into();
        admin.send(owner, registry, registerCall { uri }, U256::ZERO).await.unwrap();
    }
    match scene.tool.name {
        "identity_request_validation" => scene.allow(AllowKind::Venue, "validator").await,
        "identity_revoke_feedback" => drop(scene.write_example("identity_submit_feedback").await),
        _ => {}
    }
}
