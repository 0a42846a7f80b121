//! The eight model-facing tools, and how well `search_context` finds the rest.

use bardo_tools::catalog::model_tools;
use bardo_tools::{Call, Caller, PROFILES, Rights, Value, json};

use crate::support::Golem;

fn golem(profile: &str) -> Golem {
    let settings = format!(
        "[tools]\nprofile = '{profile}'\n[chains.ethereum]\nrpc = ['http://127.0.0.1:1']\n\
         [chains.base]\nrpc = ['http://127.0.0.1:1']\n[chains.arbitrum]\nrpc = ['http://127.0.0.1:1']"
    );
    Golem::from_toml(&settings).unwrap()
}

async fn search(golem: &Golem, caller: &Caller, query: &str) -> Vec<String> {
    let found = golem.invoke(caller, Call::new("search_context", json!({ "query": query }))).await;
    let tools = found.unwrap().to_value().unwrap()["tools"].take();
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

/// The share of requests with a right tool in the first 10. Each line is a request, a tab, and the
/// tools that would be right.
async fn recall(requests: &str) -> f64 {
    let (golem, mut found) = (golem("development"), 0);
    for (request, right) in requests.lines().map(|line| line.split_once('\t').unwrap()) {
        let tools = search(&golem, &Caller::local(), request).await;
        found += u32::from(right.split(',').any(|name| tools.iter().any(|tool| tool == name)));
    }
    let total = requests.lines().count();
    println!("{found} of {total}");
    f64::from(found) / total as f64
}

#[tokio::test]
async fn the_right_tool_is_in_the_first_ten_for_requests_that_were_practised() {
    assert!(recall(include_str!("search/practice.tsv")).await >= 0.95);
}

/// Change no keyword and no line of the thesaurus for the sake of one of these.
#[tokio::test]
async fn the_right_tool_is_in_the_first_ten_for_requests_that_were_held_out() {
    assert!(recall(include_str!("search/held-out.tsv")).await >= 0.95);
}

#[tokio::test]
async fn search_offers_only_what_the_profile_and_the_caller_allow() {
    let (owner, payer) = (Caller::local(), Caller::remote("payer", Rights::Public));
    let has = |tools: Vec<String>, name: &str| tools.iter().any(|tool| tool == name);
    assert!(has(search(&golem("trader"), &owner, "swap").await, "uniswap_execute_swap"));
    assert!(!has(search(&golem("data"), &owner, "swap").await, "uniswap_execute_swap"));

    let active = golem("active");
    assert!(has(search(&active, &owner, "audit log").await, "safety_get_audit_log"));
    let offered = search(&active, &payer, "audit log").await;
    assert!(!offered.is_empty() && offered.iter().all(|name| active.tool(name).unwrap().public));
}

#[tokio::test]
async fn a_found_tool_comes_with_its_schema_and_a_bad_request_with_its_limit() {
    let golem = golem("active");
    let found =
        golem.call("search_context", json!({ "query": "data_get_balance", "limit": 1 })).await;
    let balance = golem.tool("data_get_balance").unwrap();
    let expected = json!({
        "name": balance.name, "description": balance.description,
        "call_with": "query_state", "input_schema": balance.input_schema(),
    });
    assert_eq!(found.unwrap(), json!({ "tools": [expected] }));

    for query in [" ".to_owned(), "swap ".repeat(500)] {
        let error = golem.call("search_context", json!({ "query": query })).await.unwrap_err();
        assert!(error.message().contains("2000 bytes"), "{error}");
    }
}

#[test]
fn every_profile_has_the_same_eight_tools_in_under_six_kilobytes() {
    let listing: Vec<Value> = (model_tools().iter())
        .map(|t| json!({ "name": t.name, "description": t.description, "inputSchema": t.input_schema() }))
        .collect();
    let bytes = json!(listing).to_string().len();
    println!("{bytes} bytes");
    assert!(listing.len() == 8 && bytes < 6000);
    for profile in PROFILES {
        let golem = golem(profile.name);
        assert!(model_tools().iter().all(|tool| golem.tool(tool.name).is_ok()));
    }
}

#[tokio::test]
async fn memory_stays_shut_in_a_profile_without_it() {
    let directive = json!({ "name": "a", "text": "b" });
    for (tool, arguments) in [("query_grimoire", json!({})), ("update_directive", directive)] {
        let error = golem("trader").call(tool, arguments).await.unwrap_err();
        assert_eq!(error.code(), "CONFIG_TOOL_NOT_IN_PROFILE");
    }
}
