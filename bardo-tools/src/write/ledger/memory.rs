//! Keeps the Grimoire's record of a write in step with the ledger's.

use bardo_tools_core::Result;
use bardo_tools_memory::{Settled, forget_write, record_write};
use bardo_tools_runtime::store::failed;
use bardo_tools_runtime::store::sqlx::{AnyConnection, Connection};

use crate::write::{Action, State};

/// Nothing that memory holds may stop a write from settling, so a failure here undoes only the note.
pub(super) async fn note(
    connection: &mut AnyConnection,
    action: &Action,
    was: State,
) -> Result<()> {
    if !has_outcome(action.state) && !has_outcome(was) {
        return Ok(());
    }
    let mut savepoint = connection.begin().await.map_err(failed)?;
    match write(&mut savepoint, action).await {
        Ok(()) => savepoint.commit().await,
        Err(error) => {
            tracing::warn!(%error, action = action.id, "a write is missing from memory");
            savepoint.rollback().await
        }
    }
    .map_err(failed)
}

fn has_outcome(state: State) -> bool {
    matches!(state, State::Confirmed | State::Reverted | State::Replaced)
}

async fn write(connection: &mut AnyConnection, action: &Action) -> Result<()> {
    let Action { id, created_at, caller, tool, plan, expected, .. } = action;
    if has_outcome(action.state) {
        let (actual, error, created_at) = (&action.actual(), action.error(), *created_at);
        let write =
            Settled { action_id: id, created_at, caller, tool, plan, expected, actual, error };
        record_write(connection, write).await
    } else {
        forget_write(connection, id, *created_at).await
    }
}
