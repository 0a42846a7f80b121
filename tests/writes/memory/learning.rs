//! Insights, consolidation and predictions.

use bardo_tools::{Value, json};
use futures_util::future::join_all;

use super::{Mind, aged, texts};

impl Mind {
    async fn manage(&self, action: &str, insight: &Value) -> Value {
        self.ok("memory_manage_insight", json!({ "action": action, "id": insight["id"] })).await
    }

    async fn add_insight(&self, text: &str) -> Value {
        self.ok("memory_manage_insight", json!({ "action": "add", "text": text })).await
    }
}

#[tokio::test]
async fn votes_move_confidence_within_its_bounds_and_none_is_lost() {
    for mind in Mind::on_each_store() {
        let insight = mind.add_insight("Weekends are thin.").await;
        assert_eq!(insight["confidence"], 0.6);
        join_all((0..3).map(|_| mind.manage("upvote", &insight))).await;
        assert_eq!(mind.manage("downvote", &insight).await["confidence"], 0.75);
        join_all((0..4).map(|_| mind.manage("upvote", &insight))).await;
        assert_eq!(mind.manage("upvote", &insight).await["confidence"], 1.0);

        let edit = json!({ "action": "edit", "id": insight["id"], "text": "Holidays are thin." });
        mind.ok("memory_manage_insight", edit).await;
        assert!(mind.search("weekends").await.is_empty());
        mind.add_insight("Mondays are busy.").await;
        let list =
            async |least| mind.ok("memory_get_insights", json!({ "min_confidence": least })).await;
        assert_eq!(
            texts(&list(0.0).await["insights"]),
            ["Holidays are thin.", "Mondays are busy."]
        );
        assert_eq!(texts(&list(0.7).await["insights"]), ["Holidays are thin."]);
    }
}

#[tokio::test]
async fn episodes_that_repeat_become_one_insight_and_count_once() {
    for mind in Mind::on_each_store() {
        for amount in [10, 250, 3000] {
            mind.note(&format!("Selling {amount} PEPE reverted for slippage.")).await;
        }
        mind.note("The vault paid its yield.").await;
        let consolidate = async || mind.ok("memory_consolidate", json!({})).await;

        let first = consolidate().await;
        assert_eq!(texts(&first["formed"]), ["Selling 3000 PEPE reverted for slippage."]);
        assert_eq!(first["formed"][0]["support"], 3);
        let nothing = json!({ "formed": [], "reinforced": [], "retired": [], "forgotten": 0 });
        assert_eq!(consolidate().await, nothing);

        mind.note("Selling 7 PEPE reverted for slippage again.").await;
        let insight = &consolidate().await["reinforced"][0];
        assert_eq!((&insight["support"], &insight["confidence"]), (&json!(4), &json!(0.7)));
    }
}

#[tokio::test]
async fn a_faded_insight_is_retired_and_nothing_is_deleted_unasked() {
    let mind = Mind::new();
    let mut insight = aged("insight", "Gas is dear.", 270, 0);
    insight["confidence"] = json!(0.6);
    mind.import(vec![insight.clone(), aged("episode", "An old day.", 500, 0)]).await.unwrap();
    mind.note("A new day.").await;

    assert_eq!(mind.ok("memory_consolidate", json!({})).await["retired"], json!([insight["id"]]));
    assert!(mind.search("gas").await.is_empty());
    assert_eq!(texts(&mind.export().await["entries"]).len(), 3);
    assert_eq!(mind.manage("upvote", &insight).await["confidence"], 0.175);
    assert_eq!(mind.search("gas").await, ["Gas is dear."]);

    assert_eq!(
        mind.ok("memory_consolidate", json!({ "forget_after_days": 365 })).await["forgotten"],
        1
    );
    assert_eq!(mind.search("day").await, ["A new day."]);
}

#[tokio::test]
async fn predictions_are_compared_exactly() {
    for mind in Mind::on_each_store() {
        for (expected, actual) in
            [(json!("-200"), json!(-210)), (json!(100), json!("125.000000000000000001"))]
        {
            let prediction =
                json!({ "text": "A bet.", "expected": { "PnL": expected, "idle": 0 } });
            let id = mind.ok("memory_record_execution", prediction).await["id"].take();
            let outcome =
                json!({ "id": id, "outcome": "success", "actual": { "pnl ": actual, "idle": 1 } });
            mind.ok("memory_record_outcome", outcome).await;
        }
        mind.ok("memory_record_execution", json!({ "text": "Still open.", "expected": {} })).await;

        let compared = mind.ok("memory_compare_prediction", json!({})).await;
        assert_eq!(texts(&compared["executions"]).len(), 2);
        assert_eq!(
            compared["executions"][0]["miss"],
            json!({ "pnl": "25.000000000000000001", "idle": "1" })
        );
        assert_eq!(compared["executions"][1]["miss_percent"], json!({ "pnl": "-5" }));
        assert_eq!(compared["bias_percent"], json!({ "pnl": "10" }));
    }
}

#[tokio::test]
async fn failures_are_grouped_by_tool_and_error() {
    for mind in Mind::on_each_store() {
        for (text, outcome, code) in [
            ("First.", "failure", json!("safety_slippage")),
            ("Other.", "failure", json!("CAP_VALUE")),
            ("Second.", "failure", json!("SAFETY_SLIPPAGE")),
            ("Fine.", "success", Value::Null),
        ] {
            let episode =
                json!({ "text": text, "tool": "swap", "outcome": outcome, "error_code": code });
            mind.ok("memory_store_episode", episode).await;
        }
        let found = mind.ok("memory_get_failure_patterns", json!({})).await;
        let rows = found["patterns"].as_array().unwrap().iter();
        let rows: Vec<_> =
            rows.map(|p| json!([p["latest"]["text"], p["failures"], p["attempts"]])).collect();
        assert_eq!(rows, [json!(["Second.", 2, 4]), json!(["Other.", 1, 4])]);
    }
}
