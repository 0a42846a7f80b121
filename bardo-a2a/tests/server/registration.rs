//! The ERC-8004 registration file, as a stranger's own tools find it.

use std::sync::Arc;

use bardo_tools::identity::{Agent, WELL_KNOWN_PATH, own};
use bardo_tools::prelude::*;
use bardo_tools::{Settings, ToolRegistry};
use bardo_tools_devnet::{Devnet, Options, Protocol};
use reqwest::Method;
use serde_json::{Value, json};

use crate::fixture::Fixture;

async fn get(server: &Fixture, path: &str) -> Value {
    server.request(Method::GET, path).send().await.unwrap().json().await.unwrap()
}

#[tokio::test]
async fn the_file_follows_the_card_and_claims_nothing_that_is_off() {
    let mut descriptions = Vec::new();
    for config in ["", "[tools]\ndisable = ['test_echo', 'test_panic']"] {
        let server = Fixture::start(config).await;
        let (file, card) = (
            get(&server, WELL_KNOWN_PATH).await,
            get(&server, "/.well-known/agent-card.json").await,
        );
        let ids: Value =
            card["skills"].as_array().unwrap().iter().map(|s| s["id"].clone()).collect();
        assert_eq!(file["services"][0]["a2aSkills"], ids);
        let description = file["description"].as_str().unwrap();
        assert!(description.starts_with(card["description"].as_str().unwrap()));
        let claims = ["x402Support", "supportedTrust", "registrations"].map(|key| &file[key]);
        assert_eq!(json!(claims), json!([false, [], []]));
        descriptions.push(description.to_owned());
    }
    assert_ne!(descriptions[0], descriptions[1]);
}

#[tokio::test]
async fn a_registered_server_is_discovered_with_its_domain_verified() {
    let options = Options { protocols: vec![Protocol::Erc8004], ..Options::default() };
    let devnet = Devnet::start(options).await.unwrap();
    let config = devnet.config_toml(devnet.rpc_url());
    let home = Arc::new(tempfile::tempdir().unwrap());
    let chain = config.replace("public_endpoints = false", "");
    let server = Fixture::start_in(Arc::clone(&home), &chain).await;

    let config = format!("{config}\n[identity]\nprivate_origins = ['{}']", server.url);
    let mut settings = Settings::from_toml(&config).unwrap();
    (settings.home, settings.tools.commit_wait_seconds) = (Some(home.path().into()), 120);
    let golem = ToolRegistry::from_settings(settings).unwrap();
    let uri = json!({ "agent_uri": format!("{}{WELL_KNOWN_PATH}", server.url) });
    golem.call("identity_register_agent", uri).await.unwrap();
    let agent = Agent::read(&golem.context().view(None).await.unwrap(), 0).await.unwrap();
    own::record(golem.store(), &agent).await.unwrap();
    assert_eq!(get(&server, WELL_KNOWN_PATH).await["supportedTrust"], json!(["reputation"]));

    let found = golem.call("identity_search_agents", json!({ "query": "quotes" })).await.unwrap();
    assert_eq!(found["agents"][0]["registration"]["name"], "Bardo Tools");
    let live = golem.call("discover_agents", json!({ "skill": "uniswap-trading" })).await.unwrap();
    assert_eq!(live["agents"][0]["endpoint"], format!("{}/a2a", server.url));
    assert_eq!(live["agents"][0]["domain_verified"], true);
}
