//! The wallet's writes are remembered as they settle.

use bardo_tools::json;

use super::Mind;
use crate::support::World;

#[tokio::test]
async fn a_confirmed_write_is_recorded_once_with_what_was_expected_and_what_came() {
    let world = World::start().await;
    let swap = json!({ "token_in": "WETH", "token_out": "USDC", "amount": "1" });
    let preview = world.preview("uniswap_execute_swap", swap).await.unwrap();
    let search =
        async || world.call("query_grimoire", json!({ "query": "swap usdc" })).await.unwrap();
    assert_eq!(search().await["entries"], json!([]));

    let usdc = world.devnet.token("USDC");
    let before = world.balance(usdc).await;
    world.commit(&preview).await.unwrap();
    let result = world.commit(&preview).await.unwrap();
    let gained = bardo_tools::Amount::new(world.balance(usdc).await - before, 6).to_string();

    let entries = search().await["entries"].take();
    let [entry] = &entries.as_array().unwrap()[..] else { panic!("{entries}") };
    assert_eq!((&entry["name"], &entry["outcome"]), (&result["action_id"], &json!("success")));
    assert_eq!(
        (&entry["actual"]["usdc"], &entry["actual"]["weth"]),
        (&json!(gained), &json!("-1"))
    );
    assert_eq!(entry["expected"]["gas_used"], preview["gas_used"].to_string());

    let by_action = json!({ "id": result["action_id"] });
    let compared = world.call("memory_compare_prediction", by_action).await.unwrap();
    assert_eq!(compared["executions"][0]["miss"]["usdc"], "0");
    let rewrite = json!({ "id": entry["id"], "outcome": "failure" });
    world.call("memory_record_outcome", rewrite).await.unwrap_err();

    let (export, heir) =
        (world.call("memory_export_grimoire", json!({})).await.unwrap(), Mind::new());
    heir.ok("memory_import_grimoire", json!({ "data": export })).await;
    assert_eq!(heir.export().await, export);
}

#[tokio::test]
async fn an_entry_that_has_taken_a_writes_name_does_not_stop_it() {
    let postgres = bardo_tools_testkit::Postgres::start();
    for url in [None, Some(postgres.url().into())] {
        let world = World::with(&[], |_, settings| settings.database_url = url).await;
        let preview = world.preview("uniswap_wrap_native", json!({ "amount": "1" })).await.unwrap();
        let mut squatter = super::aged("execution", "Here first.", 1, 0);
        squatter["name"] = preview["action_id"].clone();
        let data = json!({ "format": "bardo-grimoire", "version": 1, "entries": [squatter] });
        world.call("memory_import_grimoire", json!({ "data": data })).await.unwrap();

        assert_eq!(world.commit(&preview).await.unwrap()["status"], "confirmed");
    }
}
