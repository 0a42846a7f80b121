//! Feedback, validation and the verdict.

use bardo_tools::prelude::*;
use bardo_tools::{Value, json};
use bardo_tools_testkit::assert_has;

use super::{
    Economy, IDENTITY, REPUTATION, VALIDATION, ask, column, giveFeedbackCall, inline, reader,
    revokeFeedbackCall, transferFromCall, validationRequestCall, validationResponseCall,
};

impl Economy {
    async fn rate(&self, from: Address, id: u64, tag: &str, value: i128, decimals: u8) {
        let (agent, tag1, (tag2, endpoint, uri, hash)) =
            (U256::from(id), tag.to_owned(), Default::default());
        let call = giveFeedbackCall { agent, value, decimals, tag1, tag2, endpoint, uri, hash };
        self.send(from, REPUTATION, call).await;
    }

    async fn about(&self, tool: &str, id: u64, trusted: &[Address]) -> Value {
        self.ask(tool, json!({ "agent_id": id, "trusted_reviewers": trusted })).await
    }

    async fn verdict(&self, id: u64, trusted: &[Address]) -> Value {
        self.about("identity_evaluate_agent_trust", id, trusted).await["verdict"].take()
    }

    /// The agent's owner asks, and the validator may answer.
    async fn validate(&self, id: u64, request: u8, validator: Address, answer: Option<u8>) {
        let (agent, hash, uri) = (U256::from(id), B256::repeat_byte(request), "ipfs://Qm1".into());
        self.send(
            self.account(1),
            VALIDATION,
            validationRequestCall { validator, agent, uri, hash },
        )
        .await;
        if let Some(response) = answer {
            let (uri, evidence, tag) = Default::default();
            let call = validationResponseCall { hash, response, uri, evidence, tag };
            self.send(validator, VALIDATION, call).await;
        }
    }
}

#[tokio::test]
async fn a_crowd_of_strangers_moves_no_rating_and_no_verdict() {
    let economy = Economy::start().await;
    let (id, friend) = (economy.publish("oracle", "prices").await, economy.account(2));
    for sybil in (1..=12).map(|n| Address::repeat_byte(0xa0 + n)) {
        economy.devnet.admin().set_balance(sybil, U256::from(u64::MAX)).await.unwrap();
        economy.rate(sybil, id, "starred", 100, 0).await;
    }
    economy.validate(id, 1, economy.account(3), Some(100)).await;
    let trust = economy.about("identity_evaluate_agent_trust", id, &[friend]).await;
    assert_eq!(
        (&trust["verdict"], &trust["unverified_reviewers"]),
        (&json!("unproven"), &json!(12))
    );
    assert_eq!((&trust["domain_verified"], &trust["warnings"]), (&json!(true), &json!([])));

    economy.rate(friend, id, "starred", 10, 0).await;
    let summary = economy.about("identity_get_reputation_summary", id, &[friend]).await;
    assert_eq!(summary["rating"], json!({ "reviewers": 1, "median": "10" }));
    assert_eq!(summary["tags"][0]["unverified"], json!({ "reviewers": 12, "median": "100" }));
    assert_eq!(economy.verdict(id, &[friend]).await, "distrusted");
    assert_eq!(economy.verdict(id, &[]).await, "unproven");

    let owners_list = reader(&economy, json!({ "trusted_reviewers": [friend] }));
    let trust = ask(&owners_list, "identity_evaluate_agent_trust", json!({ "agent_id": id })).await;
    assert_eq!(trust["verdict"], "distrusted");
}

#[tokio::test]
async fn a_reviewer_has_one_voice_for_each_tag() {
    let economy = Economy::start().await;
    let id = economy.register(&inline("oracle", "")).await;
    let [loud, quiet] = [2, 3].map(|index| economy.account(index));
    for value in [100, 100, 100, 80, 5] {
        economy.rate(loud, id, "starred", value, 0).await;
    }
    economy.send(loud, REPUTATION, revokeFeedbackCall { agent: U256::from(id), index: 5 }).await;
    economy.rate(quiet, id, "Starred", 615, 1).await;
    economy.rate(quiet, id, "starred", 10_i128.pow(30), 0).await;
    economy.rate(quiet, id, "tradingYield", -32, 1).await;

    let summary = economy.about("identity_get_reputation_summary", id, &[loud, quiet, loud]).await;
    assert_eq!(summary["rating"], json!({ "reviewers": 2, "median": "70.75" }));
    assert_eq!(column(&summary["tags"], "tag"), json!(["starred", "tradingyield"]));
    assert_eq!(summary["tags"][1]["trusted"]["median"], "-3.2");
    assert_eq!(economy.verdict(id, &[loud, quiet]).await, "trusted");
    assert_eq!(economy.verdict(id, &[quiet]).await, "mixed");

    let (mut request, mut entries) = (json!({ "agent_id": id, "limit": 3 }), Vec::new());
    loop {
        let mut page = economy.ask("identity_list_feedback", request.clone()).await;
        entries.append(page["feedback"].as_array_mut().unwrap());
        match page["next_cursor"].take() {
            Value::Null => break,
            cursor => request["cursor"] = cursor,
        }
    }
    assert_eq!(column(&json!(entries), "index"), json!([1, 2, 3, 4, 5, 1, 2, 3]));
    assert_eq!((&entries[4]["revoked"], &entries[5]["value"]), (&json!(true), &json!("61.5")));
    let own = economy.ask("identity_list_feedback", json!({ "agent_id": id, "reviewer": quiet }));
    assert_eq!(own.await["feedback"], json!(entries[5..]));

    // Whoever buys an agent stops being its reviewer.
    let (from, agent) = (economy.account(1), U256::from(id));
    economy.send(from, IDENTITY, transferFromCall { from, to: loud, agent }).await;
    let trust = economy.about("identity_evaluate_agent_trust", id, &[loud]).await;
    assert_eq!(trust["verdict"], "unproven");
    assert_has!(trust["warnings"], "change of owner");
}

#[tokio::test]
async fn a_failed_validation_is_told_from_an_unanswered_one() {
    let economy = Economy::start().await;
    let id = economy.register(&inline("oracle", "")).await;
    let [kind, harsh, silent] = [2, 3, 4].map(|index| economy.account(index));
    economy.validate(id, 1, kind, Some(90)).await;
    economy.validate(id, 2, harsh, Some(0)).await;
    economy.validate(id, 3, silent, None).await;

    let status = economy.ask("identity_get_validation_status", json!({ "agent_id": id })).await;
    assert_eq!(column(&status["validations"], "answered"), json!([false, true, true]));
    assert_eq!(column(&status["validations"], "response"), json!([null, 0, 90]));
    let one = json!({ "agent_id": id, "request_hash": B256::repeat_byte(1) });
    let one = economy.ask("identity_get_validation_status", one).await;
    assert_eq!(column(&one["validations"], "validator"), json!([kind.to_string()]));

    economy.rate(kind, id, "starred", 100, 0).await;
    assert_eq!(economy.verdict(id, &[kind, silent]).await, "trusted");
    assert_eq!(economy.verdict(id, &[kind, harsh]).await, "mixed");
    assert_eq!(economy.verdict(id, &[silent]).await, "unproven");
}
