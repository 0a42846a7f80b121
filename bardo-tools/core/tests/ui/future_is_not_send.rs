extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

/// Gives the answer.
#[tool(category = Data, write = false)]
async fn answer(_ctx: &ToolContext) -> Result<u32> {
    let answer = std::rc::Rc::new(42);
    async {}.await;
    Ok(*answer)
}

fn main() {}
