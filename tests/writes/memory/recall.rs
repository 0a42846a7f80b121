//! Storing and searching.

use bardo_tools::json;

use super::{Mind, aged, texts};

#[tokio::test]
async fn search_ranks_by_rare_words_in_any_form() {
    for mind in Mind::on_each_store() {
        mind.note("The swap was sandwiched on a thin pool.").await;
        mind.note("The swap went through.").await;
        mind.note("Gas was cheap on Sunday.").await;

        let found = mind.search("  SANDWICHES swaps? ").await;
        assert_eq!(found, ["The swap was sandwiched on a thin pool.", "The swap went through."]);
        assert!(mind.search("'); DROP TABLE memories; --").await.is_empty());
        assert_eq!(mind.search("").await[0], "Gas was cheap on Sunday.");
    }
}

#[tokio::test]
async fn an_old_entry_with_a_rare_word_is_found_behind_thousands_of_newer_ones() {
    for mind in Mind::on_each_store() {
        let mut entries: Vec<_> =
            (0..2500).map(|n| aged("episode", "A routine swap.", 1, n)).collect();
        entries.push(aged("episode", "A swap during the depeg.", 400, 0));
        assert_eq!(mind.import(entries).await.unwrap()["added"], 2501);
        assert_eq!(mind.search("swap depeg").await[0], "A swap during the depeg.");
    }
}

#[tokio::test]
async fn an_episode_loses_half_its_weight_in_thirty_days() {
    let mind = Mind::new();
    let entries = [("Depeg of 60.", 60), ("Depeg of 0.", 0), ("Depeg of 30.", 30)];
    mind.import(entries.map(|(text, days)| aged("episode", text, days, 0)).into()).await.unwrap();

    let found = mind.ok("memory_search", json!({ "query": "depeg" })).await;
    assert_eq!(texts(&found["entries"]), ["Depeg of 0.", "Depeg of 30.", "Depeg of 60."]);
    assert_eq!(
        [0, 1, 2].map(|at| found["entries"][at]["strength"].as_f64().unwrap()),
        [1.0, 0.5, 0.25]
    );
}

#[tokio::test]
async fn a_strategy_is_replaced_under_its_name_and_the_old_one_returned() {
    for mind in Mind::on_each_store() {
        let store =
            |name, text| json!({ "name": name, "text": text, "parameters": { "width": 10 } });
        mind.ok("memory_store_strategy", store("Range", "Narrow when calm.")).await;
        let second =
            mind.ok("memory_store_strategy", store(" RANGE ", "Wide when volatile.")).await;
        assert_eq!(second["previous"]["text"], "Narrow when calm.");

        let find =
            async |query| mind.ok("memory_retrieve_strategies", json!({ "query": query })).await;
        assert_eq!(find("calm").await["strategies"], json!([]));
        assert_eq!(find("range").await["strategies"], json!([second["entry"]]));
    }
}

#[tokio::test]
async fn directives_come_with_every_query_until_they_are_removed() {
    let mind = Mind::new();
    mind.ok("update_directive", json!({ "name": "Risk", "text": "No leverage." })).await;
    let ask = async || mind.ok("query_grimoire", json!({ "query": "gas" })).await;
    assert_eq!(texts(&ask().await["directives"]), ["No leverage."]);

    mind.call("update_directive", json!({ "name": "risk" })).await.unwrap_err();
    assert_eq!(texts(&ask().await["directives"]), ["No leverage."]);
    mind.ok("update_directive", json!({ "name": "risk", "remove": true })).await;
    assert_eq!(ask().await["directives"], json!([]));

    for number in 0..=50 {
        let set = json!({ "name": number.to_string(), "text": "Rule." });
        assert_eq!(mind.call("update_directive", set).await.is_ok(), number < 50);
    }
    assert_eq!(texts(&ask().await["directives"]).len(), 50);
}

#[tokio::test]
async fn a_local_change_is_previewed_and_then_runs_once() {
    for mind in Mind::on_each_store() {
        let preview = async |arguments| {
            let request = json!({ "tool": "memory_store_episode", "arguments": arguments });
            let preview = mind.call("preview_action", request).await?;
            Ok::<_, bardo_tools::Error>(json!({ "action_id": preview["action_id"] }))
        };
        assert!(preview(json!({ "txt": "x" })).await.unwrap_err().message().contains("`text`"));
        let (kept, dropped) = (json!({ "text": "Kept." }), json!({ "text": "Dropped." }));
        let (kept, dropped) = (preview(kept).await.unwrap(), preview(dropped).await.unwrap());
        assert!(mind.search("").await.is_empty());

        mind.ok("cancel_action", dropped.clone()).await;
        mind.call("commit_action", dropped).await.unwrap_err();
        mind.as_guest("other", "commit_action", kept.clone()).await.unwrap_err();
        futures_util::future::join_all((0..8).map(|_| mind.ok("commit_action", kept.clone())))
            .await;
        let outcome = mind.ok("commit_action", kept).await;
        assert_eq!(
            (&outcome["status"], &outcome["result"]["text"]),
            (&json!("confirmed"), &json!("Kept."))
        );
        assert_eq!(mind.search("").await, ["Kept."]);
    }
}

#[tokio::test]
async fn a_run_of_episodes_buries_no_older_strategy() {
    let mind = Mind::new();
    let mut entries = vec![aged("strategy", "Gas, gas.", 9, 0)];
    entries[0]["name"] = json!("thrift");
    entries.extend((0..250).map(|n| aged("episode", "Paid for some gas on a busy day.", 1, n)));
    mind.import(entries).await.unwrap();
    assert_eq!(mind.search("gas").await[0], "Gas, gas.");
}
