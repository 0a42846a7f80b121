//! Who commits, for which wallet and chain, to whom, and by which endpoint.

use bardo_tools::runtime::Networks;
use bardo_tools::{AllowKind, Call, Caller, Custody, Rights, json};
use bardo_tools_testkit::{Proxy, Verdict, assert_has};

use super::fixtures::*;
use crate::support::World;

#[tokio::test]
async fn a_preview_is_bound_to_its_caller_and_its_wallet() {
    let world = World::friendly(|_| {}).await;
    let preview = world.preview(TRANSFER, pay(1)).await.unwrap();
    for caller in [Caller::remote("local", Rights::Write), world.owner().caller(&[])] {
        for tool in ["commit_action", "cancel_action"] {
            let call = Call::new(tool, id_of(&preview));
            assert_eq!(code(world.invoke(&caller, call).await), "VALIDATION_UNKNOWN_ACTION");
        }
    }
    let key = world.devnet.account(1).private_key.to_string();
    let other = world.another(|settings| settings.wallet.private_key = Some(key.into()));
    assert_eq!(code(other.call("commit_action", id_of(&preview)).await), "WALLET_MISMATCH");
    let narrower = world.another(|settings| settings.tools.disable.push(TRANSFER.into()));
    assert_eq!(
        code(narrower.call("commit_action", id_of(&preview)).await),
        "CONFIG_TOOL_NOT_IN_PROFILE"
    );
    assert_eq!(world.proxy.count(BROADCAST), 0);
    assert_eq!(world.commit(&preview).await.unwrap()["status"], "confirmed");
}

#[tokio::test]
async fn another_chain_is_never_written_to() {
    let world = World::friendly(|_| {}).await;
    world.proxy.rule(|request| match &*request.method {
        "eth_chainId" => Verdict::Result(json!("0x1")),
        _ => Verdict::Forward,
    });
    assert_has!(world.refused("CONFIG_WRONG_CHAIN", TRANSFER, pay(1)).await, "id 1", "31337");
    let misspelt = and(pay(1), "chain", json!("devnt"));
    assert_has!(world.refused("VALIDATION_UNKNOWN_CHAIN", TRANSFER, misspelt).await, "devnet");
    let read_only = world.another(|settings| settings.chain_mut("devnet").read_only = true);
    assert_eq!(code(read_only.call(TRANSFER, pay(1)).await), "SAFETY_READ_ONLY_CHAIN");
}

#[tokio::test]
async fn each_allowlist_refuses_until_the_owner_allows_and_again_after() {
    let world = World::start().await;
    let (market, fake) = (Market::open(&world).await, world.devnet.odd_token("FAKE_USDC"));
    world.owner().disallow(AllowKind::Venue, market.address.into(), None).await.unwrap();
    let buy_fake = json!({ "token_in": "WETH", "token_out": fake, "amount": "0.01" });
    for (kind, address, tool, arguments) in [
        (AllowKind::Recipient, FRIEND, TRANSFER, pay(1)),
        (AllowKind::Venue, market.address, WRITE, scripted(&market.deposit(5).await)),
        (AllowKind::Token, fake, SWAP, buy_fake),
    ] {
        let (name, code) =
            (kind.name(), format!("SAFETY_{}_NOT_ALLOWED", kind.name().to_uppercase()));
        let error = world.refused(&code, tool, arguments.clone()).await;
        assert_has!(error, format!("golem-tools allow {name} {address} --chain devnet"));
        world.allow(kind, address).await;
        world.write(tool, arguments.clone()).await;

        let preview = world.preview(tool, arguments).await.unwrap();
        assert!(world.owner().disallow(kind, address.into(), None).await.unwrap());
        assert_eq!(world.commit(&preview).await.unwrap_err().code(), code);
    }
}

#[tokio::test]
async fn a_recipient_is_read_off_the_call_if_the_plan_hides_it() {
    let world = World::friendly(|_| {}).await;
    let skim = transfer(world.usdc(), STRANGER, usdc(1));
    let plan = world.plan_of(TRANSFER, pay(1_000)).await.step(skim).spends(world.usdc(), usdc(1));
    world.refused("SAFETY_RECIPIENT_NOT_ALLOWED", WRITE, scripted(&plan)).await;
}

#[tokio::test]
async fn a_key_among_the_arguments_is_refused_and_kept_nowhere() {
    let world = World::friendly(|_| {}).await;
    let key = world.devnet.account(2).private_key.to_string();
    let arguments = and(pay(1), "private_key", json!(key));
    let error = world.refused("VALIDATION_INVALID_ARGUMENT", TRANSFER, arguments).await;
    let log = world.call("safety_get_audit_log", json!({})).await.unwrap();
    assert!(!format!("{error:?}{log}").contains(&key[2..20]));
}

#[tokio::test]
async fn a_context_holds_nothing_that_signs_or_sends() {
    let world = World::start().await;
    let ctx = world.context();
    assert!(ctx.service::<Custody>().is_err());
    assert!(ctx.service::<Networks>().is_err());
}

#[tokio::test]
async fn transactions_go_to_the_private_endpoint_even_while_it_is_down() {
    let world = World::friendly(|_| {}).await;
    let private = Proxy::start(world.devnet.rpc_url()).await;
    let golem = world.another(|settings| {
        settings.tools.commit_wait_seconds = 0;
        let url = format!("{}/secret-key-123", private.url());
        settings.chain_mut("devnet").private_rpc = vec![url.parse().unwrap()];
    });
    let outcome = async |action| {
        let status = async || golem.call("safety_get_action_status", id_of(&action)).await.unwrap();
        until(async || status().await["status"] != "pending").await;
        status().await["status"].take()
    };
    assert_eq!(outcome(golem.call(SWAP, sell("USDC", 25)).await.unwrap()).await, "confirmed");
    assert!(private.count(BROADCAST) >= 2);

    private.reset();
    private.rule(|_| Verdict::Status(503));
    let stuck = golem.call(TRANSFER, pay(1)).await.unwrap();
    assert!(stuck["status"] == "pending" && !stuck.to_string().contains("secret"));
    // A process without the key, which knows only the public endpoint, sends nothing again.
    let (watcher, first_try) = (world.watcher(), private.count(BROADCAST));
    assert_eq!(watcher.recover().await.unwrap(), 1);
    private.heal();
    assert_eq!(outcome(stuck).await, "confirmed");
    assert!(private.count(BROADCAST) > first_try);
    assert_eq!(world.proxy.count(BROADCAST), 0);
}
