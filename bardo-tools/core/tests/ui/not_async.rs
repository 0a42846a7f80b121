extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

/// Gives the answer.
#[tool(category = Data, write = false)]
fn answer(_ctx: &ToolContext) -> Result<u32> {
    Ok(42)
}

fn main() {}
