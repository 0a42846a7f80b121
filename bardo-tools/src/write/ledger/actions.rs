//! Stores previews, finds actions, and sums the budget.

use alloy_primitives::U256;
use bardo_tools_core::{Decimal, Result};
use bardo_tools_runtime::clock::{self, DAY};
use bardo_tools_runtime::store::sqlx::{self, AnyConnection};
use bardo_tools_runtime::store::{bigint, failed, to_json};

use super::{Event, Ledger, Page, Row};
use crate::write::assess::{Cost, USD_DECIMALS};
use crate::write::{Action, Purse, State};

const HOUR: u64 = 3600;
/// A billion USD in millionths. No sum of rows that are capped at this can overflow.
const MAX_STORED_USD: u64 = 10_u64.pow(15);

impl Ledger {
    pub(crate) async fn action(&self, id: &str) -> Result<Option<Action>> {
        self.one(self.select("id = $1").bind(id)).await
    }

    /// The committed action that a caller made with an idempotency key.
    pub(in crate::write) async fn action_by_key(
        &self,
        caller: &str,
        key: &str,
    ) -> Result<Option<Action>> {
        self.one(self.select("caller = $1 AND idempotency_key = $2").bind(caller).bind(key)).await
    }

    /// Committed actions, newest first.
    pub(crate) async fn history(&self, page: Page) -> Result<Vec<Row>> {
        let select = self.select("position < $1 ORDER BY position DESC LIMIT $2");
        let before = bigint(page.before.unwrap_or(u64::MAX));
        self.rows(select.bind(before).bind(i64::from(page.limit))).await
    }

    /// The next of a purse's committed actions, oldest first, each with its position.
    pub(in crate::write) async fn history_after(
        &self,
        position: u64,
        purse: Purse,
    ) -> Result<Vec<(u64, Action)>> {
        let select = self.select("position > $1 AND play = $2 ORDER BY position LIMIT 500");
        let rows = self.rows(select.bind(bigint(position)).bind(purse.column())).await?;
        rows.into_iter().map(|row| Ok((row.position, row.action?))).collect()
    }

    /// Every action whose outcome is not known yet, oldest first.
    pub(crate) async fn pending(&self) -> Result<Vec<Row>> {
        self.rows(self.select("state = 'pending' ORDER BY position")).await
    }

    /// What the rolling budgets hold now.
    pub(crate) async fn spent(&self, purse: Purse) -> Result<Cost> {
        spent(&mut *self.pool().await?.acquire().await.map_err(failed)?, purse).await
    }

    /// Stores a preview, and clears out those that lapsed over a day ago.
    pub(in crate::write) async fn store_preview(
        &self,
        action: &Action,
        event: Event<'_>,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        sqlx::query("INSERT INTO actions (id, state, lane, caller, created_at, record, play) VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(&action.id)
            .bind(action.state.name())
            .bind(action.lane().to_string())
            .bind(&action.caller)
            .bind(bigint(action.created_at))
            .bind(to_json(action)?)
            .bind(Purse::of(action.plan.chain_id).column())
            .execute(&mut *tx)
            .await
            .map_err(failed)?;
        let lapsed = sqlx::query(
            "DELETE FROM actions WHERE state IN ('previewed', 'cancelled') AND created_at < $1",
        );
        let lifetime = action.expires_at.saturating_sub(action.created_at);
        lapsed
            .bind(bigint(action.created_at.saturating_sub(DAY + lifetime)))
            .execute(&mut *tx)
            .await
            .map_err(failed)?;
        event.append(&mut tx).await?;
        tx.commit().await.map_err(failed)
    }

    /// Drops a preview. False if it was committed first.
    pub(in crate::write) async fn cancel_preview(&self, action: &Action) -> Result<bool> {
        let cancelled = Action { state: State::Cancelled, ..action.clone() };
        let mut tx = self.begin().await?;
        let changed = update(&mut tx, &cancelled, State::Previewed).await?;
        tx.commit().await.map_err(failed)?;
        Ok(changed)
    }
}

/// Rewrites an action that is in state `was`, and logs a change of state. False if it is not.
pub(super) async fn update(
    connection: &mut AnyConnection,
    action: &Action,
    was: State,
) -> Result<bool> {
    let cost = if action.state == State::Cancelled { Cost::default() } else { action.cost() };
    let micros = |usd: &Decimal| {
        bigint(
            usd.to_units(USD_DECIMALS)
                .map_or(u64::MAX, |units| units.saturating_to())
                .min(MAX_STORED_USD),
        )
    };
    let updated = sqlx::query(
        "UPDATE actions SET state = $1, record = $2, writes = $3, value_usd = $4, loss_usd = $5, \
         exit_gas_usd = $6 WHERE id = $7 AND state = $8",
    )
    .bind(action.state.name())
    .bind(to_json(action)?)
    .bind(bigint(cost.writes))
    .bind(micros(&cost.value))
    .bind(micros(&cost.loss))
    .bind(micros(&cost.exit_gas))
    .bind(&action.id)
    .bind(was.name())
    .execute(&mut *connection)
    .await
    .map_err(failed)?;
    let found = updated.rows_affected() == 1;
    if found {
        super::orders::enter(connection, action).await?;
    }
    if found && action.state != was {
        Event::of_transition(action, was).append(connection).await?;
        if action.state != State::Cancelled {
            super::holdings::record(connection, action).await?;
        }
        #[cfg(feature = "memory")]
        super::memory::note(connection, action, was).await?;
    }
    Ok(found)
}

/// An action whose outcome is unknown keeps its budget, however old it is. An order's day starts
/// when it ends.
pub(super) async fn spent(connection: &mut AnyConnection, purse: Purse) -> Result<Cost> {
    let now = clock::now();
    let (writes, value, loss, exit_gas): (i64, i64, i64, i64) = sqlx::query_as(
        "SELECT CAST(COALESCE(SUM(CASE WHEN committed_at > $1 THEN writes ELSE 0 END), 0) AS BIGINT), \
         CAST(COALESCE(SUM(value_usd), 0) AS BIGINT), CAST(COALESCE(SUM(loss_usd), 0) AS BIGINT), \
         CAST(COALESCE(SUM(exit_gas_usd), 0) AS BIGINT) \
         FROM actions WHERE play = $3 AND (committed_at > $2 OR state = 'pending' OR id IN (\
           SELECT action_id FROM orders WHERE expires_at > $2 AND COALESCE(closed_at, expires_at) > $2\
         ))",
    )
    .bind(bigint(now - HOUR))
    .bind(bigint(now - DAY))
    .bind(purse.column())
    .fetch_one(connection)
    .await
    .map_err(failed)?;
    let usd = |micros: i64| Decimal::scaled(U256::from(micros.unsigned_abs()), USD_DECIMALS);
    Ok(Cost {
        writes: writes.unsigned_abs(),
        value: usd(value),
        loss: usd(loss),
        exit_gas: usd(exit_gas),
        ..Cost::default()
    })
}
