extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

#[input]
struct Guess(u32);

/// Gives the answer.
#[tool(category = Data, write = false)]
async fn answer(
    _ctx: &ToolContext,
    guess: Guess,
) -> Result<u32> {
    Ok(guess.0)
}

fn main() {}
