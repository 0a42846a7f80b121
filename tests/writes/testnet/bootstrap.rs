//! First-time set-up, in a home folder of the test's own.

use std::fs;

use bardo_tools::config::Environment;
use bardo_tools::{Call, Caller, Category, Rights, Settings, ToolRegistry, json};
use bardo_tools_testkit::{assert_has, devnet};
use tempfile::TempDir;

use super::run;

const PASSWORD: &str = "correct horse battery";
const CONFIG: &str =
    "# My Golem\npublic_endpoints = false\n\n[tools]\nprofile = 'development' # all\n";

fn home(config: &str) -> TempDir {
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("golem.toml"), config).unwrap();
    home
}

/// The Golem as its next start would find it.
fn start(home: &TempDir, password: &str) -> ToolRegistry {
    let variables =
        [("BARDO_HOME", home.path().to_str().unwrap()), ("BARDO_WALLET_PASSWORD", password)];
    let settings = Settings::load_from(None, &Environment::from_iter(variables)).unwrap();
    ToolRegistry::from_settings(settings).unwrap()
}

#[tokio::test]
async fn a_key_is_made_once_under_the_owners_password() {
    let (home, tool) = (home(CONFIG), "bootstrap_setup_wallet");
    let keystore = home.path().join("keystore.json");
    assert_has!(start(&home, "").call(tool, json!({})).await.unwrap_err(), "BARDO_WALLET_PASSWORD");
    assert!(!keystore.exists());

    let golem = start(&home, PASSWORD);
    let made = run(&golem, tool, json!({})).await;
    assert!(made["created"] == true && !made.to_string().contains(PASSWORD));
    assert!(!bardo_tools::text::may_hold_key(&made.to_string()));
    let (saved, restarted) = (fs::read(&keystore).unwrap(), start(&home, PASSWORD));
    assert_eq!(made["address"], restarted.wallet().unwrap().to_string());
    for golem in [golem, restarted] {
        let again = run(&golem, tool, json!({})).await;
        assert_eq!((&again["created"], &again["address"]), (&json!(false), &made["address"]));
    }
    assert_eq!(fs::read(&keystore).unwrap(), saved);
}

#[tokio::test]
async fn a_plain_key_gets_no_keystore_beside_it() {
    let key = bardo_tools_testkit::SMALL_WALLET_KEY;
    let home = home(&format!("{CONFIG}[wallet]\nprivate_key = '{key}'"));
    let kept = run(&start(&home, PASSWORD), "bootstrap_setup_wallet", json!({})).await;
    assert!(kept["created"] == false && !home.path().join("keystore.json").exists());
}

#[tokio::test]
async fn an_endpoint_is_checked_and_added_to_what_the_owner_wrote() {
    let (home, devnet, tool) = (home(CONFIG), devnet().await, "bootstrap_configure_rpc");
    let (golem, url) = (start(&home, ""), format!("{}/?key=a-secret-key", devnet.rpc_url()));
    let text = || fs::read_to_string(home.path().join("golem.toml")).unwrap();
    for (chain, url, cause) in [
        ("base", &*url, "8453"),
        ("bsae", &url, "Unknown chain"),
        ("devnet", "a-secret-key", "https://"),
    ] {
        let refusal = golem.call(tool, json!({ "chain": chain, "url": url })).await.unwrap_err();
        assert_has!(refusal, cause);
        assert!(!refusal.to_string().contains("a-secret-key"));
    }
    assert_eq!(text(), CONFIG);

    for added in [true, false] {
        let result = run(&golem, tool, json!({ "chain": " Devnet", "url": url })).await;
        assert!(result["added"] == added && !result.to_string().contains("a-secret-key"));
    }
    assert!(text().starts_with(CONFIG) && text().matches(&url).count() == 1, "{}", text());
    start(&home, "").chains().get(None).unwrap().view().await.unwrap();
}

#[tokio::test]
async fn none_runs_over_the_network() {
    let home = home(CONFIG);
    let (golem, remote) = (start(&home, PASSWORD), Caller::remote("key", Rights::Write));
    let tools: Vec<_> = golem.tools().filter(|tool| tool.category == Category::Bootstrap).collect();
    assert_eq!(tools.len(), 3);
    for tool in tools {
        // With no arguments, so that nothing could be dialled.
        let refusal = golem.invoke(&remote, Call::new(tool.name, json!({}))).await.unwrap_err();
        assert_has!(refusal, "never runs over the network");
    }
}
