//! The commands, a module each.

pub(crate) mod call;
mod catalog;
mod devnet;
mod profiles;
mod tools;

use bardo_tools::Result;
use clap::Subcommand;

use crate::session::Session;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the tools, or show one
    #[command(subcommand)]
    Tools(tools::Tools),
    /// List the profiles, and what each loads
    Profiles,
    /// Call a tool; `call <TOOL> --help` lists its flags
    Call(call::Call),
    /// Run a local chain with the real protocol contracts, until stopped
    Devnet(devnet::Serve),
    /// Maintain the generated catalog and tool reference
    #[command(subcommand)]
    Catalog(catalog::Catalog),
}

impl Command {
    pub(crate) async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Tools(command) => command.run(session),
            Self::Profiles => profiles::run(session),
            Self::Call(command) => command.run(session).await,
            Self::Devnet(command) => command.run(session).await,
            Self::Catalog(command) => command.run(session),
        }
    }
}
