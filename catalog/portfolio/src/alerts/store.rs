//! The `alerts` table.

use alloy_primitives::{hex, keccak256};
use bardo_tools_runtime::Store;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::store::{failed, from_json, now, sqlx, to_json};

use super::{Alert, Rule};

const TOO_MANY: Code = Code::new("CAP_TOO_MANY_ALERTS");
const MAX_ALERTS: i64 = 100;

/// Stores a rule, unless it is there already.
pub(super) async fn add(store: &Store, rule: Rule) -> Result<Alert> {
    let record = to_json(&rule)?;
    let id = format!("alert_{}", hex::encode(&keccak256(&record)[..8]));
    let insert = sqlx::query(
        "INSERT INTO alerts (id, created_at, record) SELECT $1, $2, $3 \
         WHERE (SELECT COUNT(*) FROM alerts WHERE id <> $1) < $4 \
         ON CONFLICT (id) DO UPDATE SET record = excluded.record",
    );
    let insert = insert.bind(&id).bind(now()).bind(record).bind(MAX_ALERTS);
    match insert.execute(store.pool().await?).await.map_err(failed)?.rows_affected() {
        0 => Err(TOO_MANY.error(format!(
            "There are {MAX_ALERTS} alerts already. Remove one with `safety_clear_alert`."
        ))),
        _ => Ok(Alert { alert_id: id, rule }),
    }
}

/// Every alert, oldest first.
pub(super) async fn all(store: &Store) -> Result<Vec<Alert>> {
    if !store.may_exist() {
        return Ok(Vec::new());
    }
    let list = sqlx::query_as("SELECT id, record FROM alerts ORDER BY created_at, id");
    let rows: Vec<(String, String)> = list.fetch_all(store.pool().await?).await.map_err(failed)?;
    let alert =
        |(alert_id, record): (String, String)| Ok(Alert { alert_id, rule: from_json(&record)? });
    rows.into_iter().map(alert).collect()
}

pub(super) async fn remove(store: &Store, id: &str) -> Result<()> {
    let delete = sqlx::query("DELETE FROM alerts WHERE id = $1").bind(id);
    delete.execute(store.pool().await?).await.map(drop).map_err(failed)
}
