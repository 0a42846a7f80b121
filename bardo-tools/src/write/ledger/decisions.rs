//! What was decided at run time: the halt, changed limits and allowed addresses.

use bardo_tools_core::{Code, Decimal, Plan, Result, Untrusted};
use bardo_tools_runtime::store::{failed, from_json, sqlx, to_json};
use serde::{Deserialize, Serialize};

use super::{Event, Ledger};
use crate::config::Limit;
use crate::write::Allowed;

const HALTED: Code = Code::new("SAFETY_HALTED");

/// A stop on writes, which only the owner lifts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Halt {
    /// Why, in the words of whoever halted.
    pub reason: Untrusted,
    /// Who halted.
    pub by: String,
    /// When, in seconds since the Unix epoch.
    pub since: u64,
    /// Whether the agent's exits are stopped too.
    pub all: bool,
}

impl Halt {
    /// The owner's own exits always go through. So does the owner's move to another wallet: after a
    /// leak, that must not have to wait for the agent to be let go again.
    pub(in crate::write) fn check(&self, plan: &Plan, exit: bool, by_owner: bool) -> Result<()> {
        let passes = if by_owner { exit || plan.empties_wallet } else { exit && !self.all };
        if passes {
            return Ok(());
        }
        let what = if self.all { "All writes are" } else { "All writes but exits are" };
        let message =
            format!("{what} halted. Only the owner can lift that, with `golem-tools resume`.");
        Err(HALTED.error(message).with_outside_text(&self.reason))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::write) enum Decision {
    Halt(Halt),
    Limit(Limit, Decimal),
    Allow(Allowed),
}

impl Decision {
    /// The two kinds of halt have a row each, so that the agent's can never replace the owner's.
    pub(in crate::write) const HALTS: [&str; 2] = ["halt", "halt:all"];

    /// The safe reading of a row that is damaged. An allowed address is no longer allowed. A halt
    /// holds, and so does one in place of a limit that may have been strict.
    fn in_place_of_damaged(name: &str) -> Option<Self> {
        tracing::warn!(name, "a stored decision is damaged");
        let reason = format!("The stored decision `{name}` is damaged. Set it again, or lift it.");
        let (reason, by) = (Untrusted::sentence(&reason), "store".to_owned());
        let halt = Halt { reason, by, since: 0, all: name == Self::HALTS[1] };
        (!name.starts_with("allow:")).then_some(Self::Halt(halt))
    }

    pub(in crate::write) fn name(&self) -> String {
        match self {
            Self::Halt(halt) => Self::HALTS[usize::from(halt.all)].to_owned(),
            Self::Limit(limit, _) => format!("limit:{}", limit.name()),
            Self::Allow(Allowed { kind, chain_id, address }) => {
                format!("allow:{}:{chain_id}:{address}", kind.name())
            }
        }
    }
}

impl Ledger {
    pub(in crate::write) async fn decisions(&self) -> Result<Vec<Decision>> {
        let list = sqlx::query_as("SELECT name, record FROM decisions ORDER BY name");
        let rows: Vec<(String, String)> =
            list.fetch_all(self.pool().await?).await.map_err(failed)?;
        let read = |(name, record): &(String, String)| {
            from_json(record).ok().or_else(|| Decision::in_place_of_damaged(name))
        };
        Ok(rows.iter().filter_map(read).collect())
    }

    pub(in crate::write) async fn decide(
        &self,
        decision: &Decision,
        event: Event<'_>,
    ) -> Result<()> {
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
    pub(in crate::write) async fn retract(&self, names: &[&str], event: Event<'_>) -> Result<bool> {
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
