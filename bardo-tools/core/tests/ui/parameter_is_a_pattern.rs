extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

/// Gives the answer.
#[tool(category = Data, write = false)]
async fn answer(
    _ctx: &ToolContext,
    /// Two guesses.
    (low, high): (u32, u32),
) -> Result<u32> {
    Ok(low + high)
}

fn main() {}
