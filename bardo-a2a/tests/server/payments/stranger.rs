//! From a search of the ERC-8004 registry to the owner's revenue.

use bardo_tools::identity::WELL_KNOWN_PATH;
use bardo_tools::{Settings, ToolRegistry};
use bardo_tools_devnet::{Devnet, Options, Protocol};
use bardo_tools_testkit::{assert_has, interop};
use serde_json::json;

use super::{QUOTE_PRICE, Shop};
use crate::client::result;

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_finds_the_server_pays_for_a_quote_and_leaves_feedback() {
    let options = Options { protocols: vec![Protocol::Erc8004], ..Options::default() };
    let rest = "timeout_seconds = 120\n[tools]\ncommit_wait_seconds = 120";
    let shop = Shop::on(Devnet::start(options).await.unwrap(), "", rest).await;
    let file = json!({ "agent_uri": format!("{}{WELL_KNOWN_PATH}", shop.url) });
    assert_eq!(result(&shop.call("identity_register_agent", file).await)["status"], "confirmed");

    // The stranger has a wallet, a store and tools of its own, and shares only the chain.
    let (key, home) =
        (shop.devnet.account(1).private_key.to_string(), tempfile::tempdir().unwrap());
    let chain = shop.devnet.config_toml(shop.devnet.rpc_url());
    let config = format!("{chain}\n[identity]\nprivate_origins = ['{}']", shop.url);
    let mut settings = Settings::from_toml(&config).unwrap();
    settings.wallet.private_key = Some(key.as_str().into());
    (settings.home, settings.tools.commit_wait_seconds) = (Some(home.path().into()), 120);
    let stranger = ToolRegistry::from_settings(settings).unwrap();

    let wanted = json!({ "query": "uniswap quotes", "x402_only": true });
    let found = &stranger.call("identity_search_agents", wanted).await.unwrap()["agents"][0];
    let card_url = found["registration"]["services"][0]["endpoint"].as_str();
    let mut client = interop::tsx();
    client.env("CARD_URL", card_url.unwrap_or_else(|| panic!("{found}"))).env("PAYER_KEY", key);
    let endpoint = interop::run(client.arg("x402/stranger.ts"));

    let agent_id = &found["agent_id"];
    let praise = json!({ "agent_id": agent_id, "value": 95, "endpoint": endpoint.trim() });
    let left = stranger.call("identity_submit_feedback", praise).await.unwrap();
    assert_eq!(left["status"], "confirmed");
    let reviews = stranger.call("identity_list_feedback", json!({ "agent_id": agent_id })).await;
    assert_has!(reviews.unwrap(), shop.payer.address(), "\"95\"");
    shop.assert_income(QUOTE_PRICE).await;
}
