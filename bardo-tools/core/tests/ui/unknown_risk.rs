extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

/// Gives the answer.
#[tool(category = Lending, write = true, risk = Leveraged)]
async fn answer(_ctx: &ToolContext) -> Result<Plan> {
    Err(Code::INTERNAL.error("Not today."))
}

fn main() {}
