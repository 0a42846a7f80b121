//! Keeps the Grimoire's record of a write in step with the ledger's.

use bardo_tools_core::Result;
use bardo_tools_memory::{Settled, forget_write, record_write};
use bardo_tools_runtime::store::sqlx::AnyConnection;

use crate::write::{Action, State};

pub(super) async fn note(
    connection: &mut AnyConnection,
    action: &Action,
    was: State,
) -> Result<()> {
    let has_outcome = |state| matches!(state, State::Confirmed | State::Reverted | State::Replaced);
    let Action { id, created_at, caller, tool, plan, expected, .. } = action;
    if has_outcome(action.state) {
        let (actual, error, created_at) = (&action.actual(), action.error(), *created_at);
        let write =
            Settled { action_id: id, created_at, caller, tool, plan, expected, actual, error };
        record_write(connection, write).await
    } else if has_outcome(was) {
        forget_write(connection, id, *created_at).await
    } else {
        Ok(())
    }
}
