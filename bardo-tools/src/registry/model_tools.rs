//! The tools that stand in front of the catalog, so that a model's context stays the same size
//! whatever the profile. They are always loaded, and each obeys the profile and the caller's rights
//! for the tool that it is pointed at.

use bardo_tools_core::plan::ActionResult;
use bardo_tools_core::{Addr, Code, Output, Result, ToolContext, ToolDef, Write, output, tool};
use serde_json::{Map, Value};

use super::{Call, ToolRegistry};
use crate::write::Request;
use crate::{Caller, Halted, Preview};

#[linkme::distributed_slice]
pub(crate) static MODEL_TOOLS: [ToolDef];

/// Who is calling, and through which registry. Only these tools are told.
pub(super) struct Session {
    pub(super) registry: ToolRegistry,
    pub(super) caller: Caller,
}

impl Session {
    fn of(ctx: &ToolContext) -> Result<&Self> {
        ctx.call_data()
            .ok_or_else(|| Code::INTERNAL.error("This tool runs only through a registry."))
    }
}

/// Run a tool that only reads, and get its result.
#[tool(category = Data, write = false, public, timeout = 3600, __slice = MODEL_TOOLS,
    example = { "tool": "data_get_balance", "arguments": { "token": "ETH" } })]
async fn query_state(
    ctx: &ToolContext,
    /// The tool's name.
    tool: String,
    /// Its arguments.
    arguments: Option<Map<String, Value>>,
) -> Result<Output> {
    let Session { registry, caller } = Session::of(ctx)?;
    let ToolDef { name, write, .. } = *registry.catalog_tool(&tool)?;
    if write != Write::No {
        return Err(
            Code::INVALID_ARGUMENT.error(format!("`{name}` is not a read. Use `preview_action`."))
        );
    }
    registry.invoke(caller, Call::new(name, arguments.into())).await
}

/// Rehearse a write and see what it would change. Nothing is signed until `commit_action`.
#[tool(category = Safety, write = local, timeout = 3600, __slice = MODEL_TOOLS,
    example = { "tool": "uniswap_wrap_native", "arguments": { "amount": "0.1" } })]
async fn preview_action(
    ctx: &ToolContext,
    /// The write tool's name.
    tool: String,
    /// Its arguments.
    arguments: Option<Map<String, Value>>,
    /// An account that will sign for itself. You get unsigned transactions and no `action_id`.
    from: Option<Addr>,
) -> Result<Preview> {
    let Session { registry, caller } = Session::of(ctx)?;
    let request =
        Request { caller, tool: registry.catalog_tool(&tool)?, arguments: arguments.into() };
    match from {
        Some(account) => registry.0.pipeline.preview_unsigned(ctx, request, *account).await,
        None => registry.0.pipeline.preview(ctx, request).await,
    }
}

/// Sign and send a previewed write. Committing it again returns its outcome and starts nothing, so
/// do that, rather than make a new preview, while it is `pending`.
#[tool(category = Safety, write = local, timeout = 3600, __slice = MODEL_TOOLS,
    example = { "action_id": "act_previewed" })]
async fn commit_action(
    ctx: &ToolContext,
    /// The id from your preview.
    action_id: String,
) -> Result<ActionResult> {
    let Session { registry, caller } = Session::of(ctx)?;
    let pipeline = &registry.0.pipeline;
    caller.may_write()?;
    pipeline.custody()?;
    // The profile or the caller's rights may have changed since the preview.
    let action = pipeline.action_of(caller, &action_id).await?;
    caller.may_call(registry.catalog_tool(&action.tool)?)?;
    pipeline.commit(ctx, caller, &action.id).await
}

/// A preview that was dropped.
#[output]
struct Cancelled {
    /// Its id.
    action_id: String,
    /// Always `cancelled`.
    status: &'static str,
}

/// Drop a preview, so that it can never be committed.
#[tool(category = Safety, write = local, __slice = MODEL_TOOLS, example = { "action_id": "act_previewed" })]
async fn cancel_action(
    ctx: &ToolContext,
    /// The id from your preview.
    action_id: String,
) -> Result<Cancelled> {
    let Session { registry, caller } = Session::of(ctx)?;
    caller.may_write()?;
    registry.0.pipeline.cancel(caller, &action_id).await?;
    Ok(Cancelled { action_id: action_id.trim().to_lowercase(), status: "cancelled" })
}

/// Stop every write but exits, at once and in every process. Only the owner can resume.
#[tool(category = Safety, write = local, __slice = MODEL_TOOLS, example = { "reason": "The feed looks wrong." })]
async fn emergency_halt(
    ctx: &ToolContext,
    /// Why, for the owner.
    reason: String,
) -> Result<Halted> {
    let Session { registry, caller } = Session::of(ctx)?;
    caller.may_write()?;
    registry.0.pipeline.halt(caller, &reason, false).await
}
