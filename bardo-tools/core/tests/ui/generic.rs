extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

/// Gives the answer.
#[tool(category = Data, write = false)]
async fn answer<T: Default>(_ctx: &ToolContext) -> Result<T> {
    Ok(T::default())
}

fn main() {}
