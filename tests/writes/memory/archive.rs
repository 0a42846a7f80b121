//! Export and import.

use bardo_tools::{Value, json};

use super::{Mind, aged};

#[tokio::test]
async fn an_export_imports_whole_from_one_store_to_the_other_page_by_page() {
    let [from, to] = Mind::on_each_store();
    for (tool, arguments) in [
        (
            "memory_store_episode",
            json!({ "text": "Two\nlines.", "tags": ["B", "a"], "outcome": "failure" }),
        ),
        ("memory_manage_insight", json!({ "action": "add", "text": "A lesson." })),
        (
            "memory_store_strategy",
            json!({ "name": "s", "text": "A plan.", "parameters": { "Deep": [null, 1.5] } }),
        ),
        (
            "memory_record_execution",
            json!({ "text": "A bet.", "expected": { "pnl": "-0.000000000000000001" } }),
        ),
        ("update_directive", json!({ "name": "d", "text": "A rule." })),
    ] {
        from.ok(tool, arguments).await;
    }
    from.as_guest("visitor", "memory_store_episode", json!({ "text": "A guest's." }))
        .await
        .unwrap();

    let (mut after, mut pages) = (Value::Null, 0);
    while pages == 0 || !after.is_null() {
        let page = from.ok("memory_export_grimoire", json!({ "after": after, "limit": 2 })).await;
        after = to.ok("memory_import_grimoire", json!({ "data": page })).await["next"].clone();
        pages += 1;
    }
    let whole = from.export().await;
    assert_eq!((pages, &to.export().await), (3, &whole));
    assert_eq!(to.search("lines").await, ["Two\nlines."]);
    assert!(to.search("guest").await.is_empty());

    let again = to.ok("memory_import_grimoire", json!({ "data": whole })).await;
    assert_eq!(again, json!({ "added": 0, "unchanged": 6, "conflicts": [] }));
}

#[tokio::test]
async fn an_import_overwrites_nothing() {
    let mind = Mind::new();
    let mut changed = mind.note("As it was.").await;
    mind.ok("update_directive", json!({ "name": "risk", "text": "Low." })).await;
    let before = mind.export().await;

    changed["text"] = json!("Changed.");
    let mut namesake = aged("directive", "High.", 1, 0);
    namesake["name"] = json!("RISK");
    let report = mind.import(vec![changed.clone(), namesake.clone()]).await.unwrap();
    assert_eq!(report["conflicts"], json!([changed["id"], namesake["id"]]));
    assert_eq!(mind.export().await, before);
}

#[tokio::test]
async fn one_bad_entry_stops_an_import_and_is_named() {
    let (mind, good) = (Mind::new(), aged("episode", "Good.", 1, 0));
    for bad in [aged("episode", "", 1, 1), aged("strategy", "No name.", 1, 1), good.clone()] {
        let error = mind.import(vec![good.clone(), bad.clone()]).await.unwrap_err();
        assert!(error.message().contains(bad["id"].as_str().unwrap()), "{error}");
    }
    for (data, cause) in [
        (json!("/etc/passwd"), "`data`"),
        (json!({ "format": "bardo-grimoire", "version": 2, "more": 1 }), "later release"),
    ] {
        let error = mind.call("memory_import_grimoire", json!({ "data": data })).await.unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    assert_eq!(mind.export().await["entries"], json!([]));
}
