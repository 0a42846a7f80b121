extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

struct Answer;

/// Gives the answer.
#[tool(category = Data, write = false)]
async fn answer(_ctx: &ToolContext) -> Result<Answer> {
    Ok(Answer)
}

fn main() {}
