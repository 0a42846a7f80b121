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

/// Each line is a request, a tab, and the tools that would be right. Change no keyword, phrasing or
/// line of the thesaurus for the sake of one of them.
#[tokio::test]
async fn the_right_tool_is_in_the_first_ten_for_95_in_100_requests_that_were_held_out() {
    let (golem, requests) = (golem("development"), include_str!("search/held-out.tsv"));
    let (mut found, total) = (0, requests.lines().count());
    for (request, right) in requests.lines().map(|line| line.split_once('\t').unwrap()) {
        let tools = search(&golem, &Caller::local(), request).await;
        found += usize::from(right.split(',').any(|name| tools.iter().any(|tool| tool == name)));
    }
    println!("{found} of {total}");
    assert!(total >= 150 && found * 100 >= total * 95);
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
