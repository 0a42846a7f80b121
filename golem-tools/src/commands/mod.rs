//! The commands, a module each.

pub(crate) mod call;
mod catalog;
mod devnet;
mod history;
mod keys;
mod policy;
mod profiles;
mod tools;
mod wallet;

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
    /// Add to an allowlist, or list them
    #[command(subcommand)]
    Allow(policy::Allow),
    /// Take back what `allow` added
    #[command(subcommand)]
    Disallow(policy::Entry),
    /// Show the limits on writes and what is used of them, or change one
    Limits(policy::Limits),
    /// Stop every write but exits, at once and in every process
    Halt(policy::Halt),
    /// Lift a halt
    Resume,
    /// List the writes that were committed, newest first
    History(history::History),
    /// Make or import the wallet's key, or show its address
    #[command(subcommand)]
    Wallet(wallet::Wallet),
    /// Create, list, rotate and revoke the API keys of the server
    #[command(subcommand)]
    Keys(keys::ApiKeys),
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
            Self::Allow(command) => command.run(session).await,
            Self::Disallow(entry) => entry.remove(session).await,
            Self::Limits(command) => command.run(session).await,
            Self::Halt(command) => command.run(session).await,
            Self::Resume => policy::resume(session).await,
            Self::History(command) => command.run(session).await,
            Self::Keys(command) => command.run(session).await,
            Self::Wallet(command) => command.run(session),
            Self::Devnet(command) => command.run(session).await,
            Self::Catalog(command) => command.run(session),
        }
    }
}
