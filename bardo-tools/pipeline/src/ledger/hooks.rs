//! Tells other crates when a write settles or is reopened, within the same database transaction.

use bardo_tools_core::Result;
use bardo_tools_runtime::ledger::SETTLEMENT_HOOKS;
use bardo_tools_runtime::store::failed;
use bardo_tools_runtime::store::sqlx::{AnyConnection, Connection};

use crate::action::Action;

/// No hook may stop a write from settling, so a failure undoes only the hook's own changes.
pub(super) async fn run(connection: &mut AnyConnection, action: &Action) -> Result<()> {
    let entry = action.entry();
    for hook in SETTLEMENT_HOOKS {
        let mut savepoint = connection.begin().await.map_err(failed)?;
        match hook(&mut savepoint, &entry).await {
            Ok(()) => savepoint.commit().await,
            Err(error) => {
                tracing::warn!(%error, action = action.id, "a settlement hook failed");
                savepoint.rollback().await
            }
        }
        .map_err(failed)?;
    }
    Ok(())
}
