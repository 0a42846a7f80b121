//! `call`.

pub(crate) mod flags;

use bardo_tools::{Caller, Result, ToolDef};
use clap::Args;

use self::flags::Flags;
use crate::render;
use crate::session::Session;

/// The command's name.
pub(crate) const NAME: &str = "call";

#[derive(Args)]
pub(crate) struct Call {
    /// The tool's name
    tool: String,

    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON")]
    args: Option<String>,

    #[command(flatten)]
    flags: Flags,
}

impl Call {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let registry = session.registry()?.build()?;
        let tool = registry.tool(&self.tool)?;
        let arguments = self.flags.arguments(tool, self.args.as_deref())?;
        let call = bardo_tools::Call::new(tool.name, arguments);
        let result = registry.invoke(&Caller::local(), call).await?;
        let tree = result.to_value()?;
        session.console.result(&result, || render::outline(&tree))
    }
}

/// The command that runs a tool's example.
pub(super) fn example(tool: &ToolDef) -> String {
    let mut arguments = tool.example();
    arguments.sort_all_objects();
    format!("golem-tools call {} --args {}", tool.name, render::shell_word(&arguments.to_string()))
}
