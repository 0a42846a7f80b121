//! Stored thresholds.

use bardo_tools::{Value, json};
use bardo_tools_testkit::Postgres;

use super::{bank, item};
use crate::support::World;

const SET: &str = "safety_set_alert";

fn price_below(threshold: u32) -> Value {
    json!({ "kind": "price_below", "token": "WETH", "threshold": threshold })
}

#[tokio::test]
async fn alerts_go_off_and_are_never_quiet_about_what_they_cannot_see() {
    let world = World::start().await;
    bank::lend(&world, 1_200).await;
    let states = async || {
        let alerts = world.look("safety_check_alerts", json!({})).await["alerts"].take();
        ["price_below", "health_below"].map(|kind| item(&alerts, "kind", kind)["state"].clone())
    };
    world.call(SET, price_below(2_500)).await.unwrap();
    // From another process, which shares the store.
    let health = json!({ "kind": "health_below", "threshold": "1.5", "position": 7 });
    world.another(|_| {}).call(SET, health).await.unwrap();
    assert_eq!(states().await, ["quiet", "quiet"]);

    world.devnet.admin().set_feed_prices(&[("WETH", 2_499.0)]).await.unwrap();
    bank::edit(&world, 2_000, false).await;
    assert_eq!(states().await, ["triggered", "triggered"]);
    bank::edit(&world, 2_000, true).await;
    assert_eq!(states().await, ["triggered", "unknown"]);

    bank::edit(&world, 2_000, false).await;
    states().await;
    for (code, arguments) in [
        ("VALIDATION_INVALID_ARGUMENT", json!({ "kind": "price_above", "token": "WETH" })),
        ("VALIDATION_INVALID_ARGUMENT", json!({ "kind": "price_above", "threshold": 1 })),
        ("VALIDATION_INVALID_ARGUMENT", json!({ "kind": "out_of_range", "position": "7" })),
        ("DATA_NO_POSITION", json!({ "kind": "out_of_range", "position": "8" })),
    ] {
        assert_eq!(world.call(SET, arguments).await.unwrap_err().code(), code);
    }
    for tool in [SET, "safety_check_alerts", "safety_clear_alert"] {
        assert!(!world.tool(tool).unwrap().public, "{tool}");
    }
}

#[tokio::test]
async fn alerts_are_bounded_in_either_store() {
    let (world, postgres) = (World::start().await, Postgres::start());
    for url in [None, Some(postgres.url().into())] {
        let golem = world.another(|settings| settings.database_url = url);
        let first = golem.call(SET, price_below(1)).await.unwrap();
        for threshold in 2..=100 {
            golem.call(SET, price_below(threshold)).await.unwrap();
        }
        assert_eq!(
            golem.call(SET, price_below(101)).await.unwrap_err().code(),
            "CAP_TOO_MANY_ALERTS"
        );
        assert_eq!(golem.call(SET, price_below(1)).await.unwrap(), first);

        let id = json!({ "alert_id": first["alert_id"] });
        assert_eq!(golem.call("safety_clear_alert", id.clone()).await.unwrap(), first);
        assert_eq!(golem.call("safety_clear_alert", id).await.unwrap_err().code(), "DATA_NO_ALERT");
        golem.call(SET, price_below(5_000)).await.unwrap();
        assert_eq!(golem.call("safety_check_alerts", json!({})).await.unwrap()["triggered"], 1);
    }
}
