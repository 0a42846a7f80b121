extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

#[parameters]
struct Guesses {
    /// A guess.
    guess: u32,
}

/// Gives the answer.
#[tool(category = Data, write = false)]
async fn answer(
    _ctx: &ToolContext,
    guesses: Guesses,
) -> Result<u32> {
    Ok(guesses.guess)
}

fn main() {}
