//! The wallet's own agents, and its feedback on others'.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_testkit::assert_has;

use super::{Economy, column, ids, inline};

const INVALID: &str = "VALIDATION_INVALID_ARGUMENT";

#[tokio::test]
async fn an_agent_is_registered_updated_and_put_up_for_validation() {
    let economy = Economy::start().await;
    let others = economy.register(&inline("other", "")).await;
    let first = json!({ "agent_uri": inline("Baker", "bread") });
    let registered = economy.write("identity_register_agent", first).await;
    assert_has!(registered["actual"]["other_changes"], "NFT 1 ");

    let metadata = json!([{ "key": "version", "value": "2" }]);
    let update = json!({ "agent_id": 1, "agent_uri": inline("Brewer", ""), "metadata": metadata });
    economy.write("identity_update_metadata", update).await;
    let keys = json!({ "agent_id": 1, "metadata_keys": ["version", "unset"] });
    let (profile, wallet) =
        (economy.ask("identity_get_agent_profile", keys).await, economy.address().to_string());
    assert_eq!([&profile["owner"], &profile["agent_wallet"]], [&wallet; 2]);
    assert_eq!(profile["registration"]["name"], "Brewer");
    assert_eq!(profile["metadata"], json!([{ "key": "version", "text": "2", "bytes": "0x32" }]));

    let validator = economy.account(2);
    let request = json!({
        "agent_id": 1,
        "validator": validator,
        "request_uri": "ipfs://Qm1",
        "request_hash": B256::repeat_byte(1),
    });
    let tool = "identity_request_validation";
    economy.refused("SAFETY_VENUE_NOT_ALLOWED", tool, request.clone()).await;
    economy.allow(AllowKind::Venue, validator).await;
    economy.write(tool, request.clone()).await;
    let status = economy.ask("identity_get_validation_status", json!({ "agent_id": 1 })).await;
    assert_eq!(column(&status["validations"], "validator"), json!([validator.to_string()]));
    economy.refused(INVALID, tool, request).await;

    let reserved = json!([{ "key": " agentWallet ", "value": "x" }]);
    for (code, arguments) in [
        ("VALIDATION_NOT_AGENT_OWNER", json!({ "agent_id": others, "metadata": metadata })),
        ("DATA_NO_AGENT", json!({ "agent_id": 7, "metadata": metadata })),
        (INVALID, json!({ "agent_id": 1 })),
        (INVALID, json!({ "agent_id": 1, "metadata": reserved })),
    ] {
        economy.refused(code, "identity_update_metadata", arguments).await;
    }
    let long = inline("x", &"x".repeat(9_000));
    for uri in ["", "my agent", "data:,[]", "ipfs://..", "https://user:key@example.com/", &long] {
        economy.refused(INVALID, "identity_register_agent", json!({ "agent_uri": uri })).await;
    }
}

#[tokio::test]
async fn feedback_is_given_exactly_and_taken_back() {
    let economy = Economy::start().await;
    let id = economy.register(&inline("oracle", "")).await;
    let (give, revoke) = ("identity_submit_feedback", "identity_revoke_feedback");
    let given =
        economy.write(give, json!({ "agent_id": id, "value": 90, "tag": " Starred" })).await;
    assert_eq!(given["actual"]["other_changes"][0]["after"], "1");
    economy
        .write(give, json!({ "agent_id": id, "value": "-99.77", "tag": "pnl", "tag2": "day" }))
        .await;
    let agent = json!({ "agent_id": id });
    let list = async |field| -> Value {
        column(&economy.ask("identity_list_feedback", agent.clone()).await["feedback"], field)
    };
    assert_eq!(list("value").await, json!(["90", "-99.77"]));
    assert_eq!(list("tag").await, json!(["starred", "pnl"]));
    let trust = economy.ask("identity_evaluate_agent_trust", agent.clone()).await;
    assert_eq!(trust["verdict"], "trusted", "the wallet trusts its own word");

    economy.write(revoke, agent.clone()).await;
    assert_eq!(list("revoked").await, json!([false, true]));
    for index in [0, 2, 3] {
        economy
            .refused("DATA_NO_FEEDBACK", revoke, json!({ "agent_id": id, "index": index }))
            .await;
    }
    economy.write(revoke, json!({ "agent_id": id, "index": 1 })).await;
    economy.refused("DATA_NO_FEEDBACK", revoke, agent.clone()).await;

    economy.refused(INVALID, give, json!({ "agent_id": id, "value": 101 })).await;
    economy.write("identity_register_agent", json!({ "agent_uri": inline("own", "") })).await;
    economy.refused("VALIDATION_SELF_FEEDBACK", give, json!({ "agent_id": 1, "value": 100 })).await;
}

#[tokio::test]
async fn a_first_identity_needs_no_server_and_is_made_once() {
    let economy = Economy::start().await;
    let golem = economy.another(|settings| settings.tools.profile = "development".into());
    let ember = json!({ "name": "Ember ☄", "description": "Manages stablecoin liquidity." });
    let made = golem.call("bootstrap_create_identity", ember.clone()).await.unwrap();
    assert_eq!(made["status"], "confirmed");

    let found = economy.search("stablecoins").await;
    assert_eq!(ids(&found), json!([0]));
    assert_eq!(found["agents"][0]["registration"]["name"], "Ember ☄");
    let again = golem.call("bootstrap_create_identity", ember).await.unwrap_err();
    assert_eq!(again.code(), "VALIDATION_IDENTITY_EXISTS");
}
