//! `register`. It never dials the server's URL, so none runs here.

use bardo_tools::prelude::*;
use bardo_tools::{Value, json};
use bardo_tools_devnet::{Devnet, Options, Protocol};
use bardo_tools_testkit::assert_has;

use crate::owner::Owner;
use crate::writes::owner;

sol! {
    function balanceOf(address owner) external view returns (uint256);
    function tokenURI(uint256 agent) external view returns (string);
    function transferFrom(address from, address to, uint256 agent) external;
}

async fn chain() -> (Devnet, Address, Address) {
    let options = Options { protocols: vec![Protocol::Erc8004], ..Options::default() };
    let devnet = Devnet::start(options).await.unwrap();
    let (registry, wallet) = (devnet.contract("erc8004_identity"), devnet.account(0).address);
    (devnet, registry, wallet)
}

fn register(owner: &Owner, url: &str) -> Value {
    let result = owner.json(&["register", "--url", url, "--yes"]);
    json!([result["outcome"], result["agent_id"]])
}

#[tokio::test]
async fn a_server_is_registered_once_and_followed_when_it_moves() {
    let (devnet, registry, wallet) = chain().await;
    let first = owner(&devnet, 120);
    assert_has!(first.error(&["register", "--yes"]), "--url");
    assert_has!(first.error(&["register", "--url", "https://example.com/a2a"]), "a host alone");
    assert_has!(first.error(&["register", "--url", "https://example.com"]), "--yes");

    assert_eq!(register(&first, "https://example.com"), json!(["registered", 0]));
    assert_eq!(register(&first, " HTTPS://Example.com/"), json!(["unchanged", 0]));
    // With another store, only the chain can tell.
    assert_eq!(register(&owner(&devnet, 120), "https://example.com"), json!(["unchanged", 0]));
    assert_eq!(register(&first, "https://example.org"), json!(["updated", 0]));

    let (admin, agent) = (devnet.admin(), U256::ZERO);
    let uri = admin.call(registry, tokenURICall { agent }).await.unwrap();
    assert_eq!(uri, "https://example.org/.well-known/agent-registration.json");

    let to = devnet.account(1).address;
    admin
        .send(wallet, registry, transferFromCall { from: wallet, to, agent }, agent)
        .await
        .unwrap();
    assert_has!(first.error(&["register", "--url", "https://example.org", "--yes"]), to);
    assert_eq!(admin.call(registry, balanceOfCall { owner: wallet }).await.unwrap(), 0);
}

#[tokio::test]
async fn runs_at_the_same_time_make_one_agent() {
    let (devnet, registry, wallet) = chain().await;
    let config = devnet.config_toml(devnet.rpc_url());
    let owner = Owner::with_config(&format!("{config}\n[server]\nurl = 'https://example.com'"));
    owner.json(&["limits"]);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| owner.run(&["register", "--yes"]));
        }
    });
    assert_eq!(devnet.admin().call(registry, balanceOfCall { owner: wallet }).await.unwrap(), 1);
    assert_eq!(owner.json(&["register"])["outcome"], "unchanged");
}
