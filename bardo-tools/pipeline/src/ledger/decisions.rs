//! Keeps what was decided at run time: the halt, changed limits and allowed addresses.

use bardo_tools_core::Result;
use bardo_tools_runtime::store::sqlx::{self, AssertSqlSafe};
use bardo_tools_runtime::store::{failed, to_json};

use super::{Event, Ledger};
use crate::policy::Decision;

impl Ledger {
    pub(crate) async fn decisions(&self) -> Result<Vec<Decision>> {
        let [name, record] = ["name", "record"].map(|column| self.store.as_bytes(column));
        let list = format!("SELECT {name}, {record} FROM decisions ORDER BY name");
        let list = sqlx::query_as(AssertSqlSafe(list));
        let rows: Vec<(Vec<u8>, Vec<u8>)> =
            list.fetch_all(self.pool().await?).await.map_err(failed)?;
        let read = |(name, record): &(Vec<u8>, Vec<u8>)| {
            let stand_in = || Decision::in_place_of_damaged(&String::from_utf8_lossy(name));
            serde_json::from_slice(record).ok().or_else(stand_in)
        };
        Ok(rows.iter().filter_map(read).collect())
    }

    pub(crate) async fn decide(&self, decision: &Decision, event: Event<'_>) -> Result<()> {
        let mut tx = self.begin().await?;
        let store = sqlx::query(
            "INSERT INTO decisions (name, record) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET record = $2",
        );
        store
            .bind(decision.name())
            .bind(to_json(decision)?)
            .execute(&mut *tx)
            .await
            .map_err(failed)?;
        event.append(&mut tx).await?;
        tx.commit().await.map_err(failed)
    }

    /// Takes back the decisions with these names. False if there were none.
    pub(crate) async fn retract(&self, names: &[&str], event: Event<'_>) -> Result<bool> {
        let (mut tx, mut found) = (self.begin().await?, false);
        for name in names {
            let delete = sqlx::query("DELETE FROM decisions WHERE name = $1").bind(*name);
            found |= delete.execute(&mut *tx).await.map_err(failed)?.rows_affected() > 0;
        }
        if found {
            event.append(&mut tx).await?;
        }
        tx.commit().await.map(|()| found).map_err(failed)
    }
}
