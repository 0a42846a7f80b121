//! Finds what came of a call whose process died before it could answer.

use std::sync::Arc;

use bardo_tools_core::plan::ActionResult;
use bardo_tools_core::text::is_name;
use bardo_tools_core::{Code, Error, Result, ToolContext, Write};

use super::{Pipeline, Request, State, once};
use crate::registry::local_id;

const OUTCOME_UNKNOWN: Code = Code::new("EXECUTION_OUTCOME_UNKNOWN");

impl Pipeline {
    /// The outcome of the action that this call committed. It commits nothing itself: long after
    /// the call, the write may no longer be wanted.
    pub(crate) async fn recall(
        self: &Arc<Self>,
        ctx: &ToolContext,
        mut request: Request<'_>,
        key: Option<&str>,
    ) -> Result<ActionResult> {
        let (caller, name) = (request.caller, request.tool.name);
        let action = if request.tool.write == Write::OnChain {
            self.earlier(caller, once::identify(&mut request, key)?.as_ref()).await?
        } else if name == "commit_action" {
            let mut arguments = request.arguments.as_object().into_iter().flatten();
            let id = arguments.find(|(name, _)| is_name(name, "action_id"));
            let id = id.and_then(|(_, id)| id.as_str()).unwrap_or("");
            match local_id(id) {
                Some(_) => return Err(outcome_unknown(name)),
                None => Some(self.action_of(caller, id).await?),
            }
        } else {
            return Err(outcome_unknown(name));
        };
        match action.filter(|action| !matches!(action.state, State::Previewed | State::Cancelled)) {
            // This is the first answer that the call gets.
            Some(committed) => Ok(ActionResult {
                replayed: false,
                ..self.commit(ctx, caller, &committed.id).await?
            }),
            None => Err(Code::INTERRUPTED.error(
                "The server stopped before it had committed this write. To try again, repeat the \
                 call with the same idempotency key or message id.",
            )),
        }
    }
}

fn outcome_unknown(tool: &str) -> Error {
    OUTCOME_UNKNOWN.error(format!(
        "The server stopped during `{tool}`, which sends no transaction. Check whether it took \
         effect before you repeat it."
    ))
}
