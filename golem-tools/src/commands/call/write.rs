//! A write from the command line: its preview, the owner's yes, and its outcome.

use std::io::{self, IsTerminal};
use std::time::Duration;

use bardo_tools::{Call, Caller, Code, Error, Result, ToolDef, ToolRegistry, Value, json};
use tokio::signal::unix::{SignalKind, signal};

use super::screen;
use crate::console::Console;

/// A write's outcome has been printed, and is not `confirmed`.
pub(crate) const NOT_CONFIRMED: Code = Code::new("EXECUTION_NOT_CONFIRMED");
const CANNOT_ASK: Code = Code::new("VALIDATION_CONFIRMATION_REQUIRED");
const DECLINED: Code = Code::new("VALIDATION_DECLINED");
const STILL_PENDING: Code = Code::new("EXECUTION_STILL_PENDING");
/// What [`ToolRegistry::recall`] answers for a call that committed nothing.
const NEVER_COMMITTED: Code = Code::new("EXECUTION_INTERRUPTED");

const PAUSE: Duration = Duration::from_millis(250);

/// The owner at work on one action.
pub(super) struct Writer<'a> {
    pub(super) registry: &'a ToolRegistry,
    pub(super) caller: Caller,
    pub(super) console: Console,
}

impl Writer<'_> {
    pub(super) async fn write(&self, tool: &ToolDef, arguments: Value, yes: bool) -> Result<()> {
        if !yes && !io::stdin().is_terminal() {
            return Err(CANNOT_ASK.error(format!(
                "`{}` sends transactions, and there is no terminal to ask on. Add --yes, or see \
                 what it would do with `golem-tools call preview_action`.",
                tool.name
            )));
        }
        if let Some(first) = self.earlier(tool, &arguments).await? {
            return self.see_through(&json!({ "action_id": first["action_id"] })).await;
        }
        let request = json!({ "tool": tool.name, "arguments": arguments });
        let preview = self.call("preview_action", request).await?;
        let action = json!({ "action_id": preview["action_id"] });
        if !yes || self.console.is_for_people() {
            self.console.note(&screen::preview(self.registry, &preview).await?);
        }
        if !yes && !self.console.confirm("Sign and send? [y/N]") {
            self.call("cancel_action", action).await?;
            return Err(DECLINED.error("Nothing was signed."));
        }
        self.see_through(&action).await
    }

    /// Commits an action, and stays until it has an outcome: its later transactions are signed only
    /// while some process follows it.
    pub(super) async fn see_through(&self, action: &Value) -> Result<()> {
        let id = screen::text(&action["action_id"]);
        let mut interrupt = signal(SignalKind::interrupt())
            .map_err(|error| Code::INTERNAL.error(format!("Cannot catch Ctrl-C: {error}.")))?;
        let result = tokio::select! {
            result = self.outcome(action, id) => result?,
            _ = interrupt.recv() => return Err(left_pending(id)),
        };
        self.console.result(&result, || screen::outcome(self.registry, &result))?;
        match screen::text(&result["status"]) {
            "confirmed" => Ok(()),
            status => Err(NOT_CONFIRMED.error(format!("Action {id} is {status}."))),
        }
    }

    async fn outcome(&self, action: &Value, id: &str) -> Result<Value> {
        let commit = || self.call("commit_action", action.clone());
        let mut result = commit().await?;
        if result["status"] == "pending" {
            self.console.note(&format!("Action {id} is pending. Waiting for the chain."));
        }
        while result["status"] == "pending" {
            tokio::time::sleep(PAUSE).await;
            result = commit().await.map_err(|error| match error.retryable() {
                // The owner must not take a passing fault for a refusal, and write again.
                true => left_pending(id).followed_by(error.message()),
                false => error,
            })?;
        }
        Ok(result)
    }

    /// The action that this call's idempotency key has already made.
    async fn earlier(&self, tool: &ToolDef, arguments: &Value) -> Result<Option<Value>> {
        match self.registry.recall(self.caller.id(), Call::new(tool.name, arguments.clone())).await
        {
            Err(error) if error.is(NEVER_COMMITTED) => Ok(None),
            first => first?.to_value().map(Some),
        }
    }

    async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        self.registry.invoke(&self.caller, Call::new(tool, arguments)).await?.to_value()
    }
}

fn left_pending(id: &str) -> Error {
    STILL_PENDING.error(format!(
        "Action {id} was not stopped, and may still happen: do not make it again. Follow it to its \
         end with `golem-tools call commit_action --action-id {id}`."
    ))
}
