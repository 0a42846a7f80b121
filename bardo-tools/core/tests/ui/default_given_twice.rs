extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

/// Gives the answer.
#[tool(category = Data, write = false)]
async fn answer(
    _ctx: &ToolContext,
    /// A guess.
    #[default(1)]
    #[default(2)]
    guess: u32,
) -> Result<u32> {
    Ok(guess)
}

fn main() {}
