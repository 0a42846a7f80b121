//! Reads the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use bardo_tools::config::expand_path;
use bardo_tools::text::may_hold_key;
use bardo_tools::{Code, Result, catalog};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::{Command, call};

/// The command line is malformed.
pub(crate) const USAGE: Code = Code::new("VALIDATION_USAGE");

/// Inspect and call the DeFi tools of a Golem.
#[derive(Parser)]
#[command(name = "golem-tools", version)]
pub(crate) struct Cli {
    /// The golem.toml to use [default: BARDO_CONFIG, else the one in BARDO_HOME]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub(crate) config: Option<PathBuf>,

    /// Print the bare result as JSON, and a failure as {"error": {...}}
    #[arg(long, global = true, overrides_with = "json", help_heading = "Global options")]
    json: bool,

    #[command(subcommand)]
    pub(crate) command: Command,
}

pub(crate) enum Parsed {
    Command(Cli),
    /// What `--help` or `--version` asked for.
    Help(String),
}

pub(crate) fn parse(words: &[OsString]) -> Result<Parsed> {
    let mut grammar = Cli::command();
    if let Some(name) = called_tool(words) {
        let tool = catalog::callable_tool(&name)?;
        let globals: Vec<_> = grammar.get_arguments().cloned().collect();
        grammar = grammar.mut_subcommand(call::NAME, |own| call::flags::add(own, &globals, tool));
    }
    match grammar.try_get_matches_from(words).and_then(|found| Cli::from_arg_matches(&found)) {
        Ok(cli) => Ok(Parsed::Command(cli)),
        Err(error) => match (error.kind(), error.to_string()) {
            (ErrorKind::DisplayHelp | ErrorKind::DisplayVersion, text) => Ok(Parsed::Help(text)),
            (ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand, help) => {
                Err(USAGE.error(format!("A command is missing.\n\n{help}")))
            }
            (_, text) => Err(USAGE.error(without_keys(text.trim_start_matches("error: ")))),
        },
    }
}

/// Reads a path as the settings do. A shell leaves the `~` in `--out=~/key.json` as it is.
pub(crate) fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| expand_path(&path).map_err(|e| e.message().to_owned()))
}

/// The flags of `call` depend on its tool, so a first pass reads only as far as the tool's name.
fn called_tool(words: &[OsString]) -> Option<String> {
    let grammar = Cli::command().ignore_errors(true).disable_help_flag(true);
    let found = grammar.try_get_matches_from(words).ok()?;
    found.subcommand_matches(call::NAME)?.get_one("tool").cloned()
}

/// The parser quotes the word that it did not expect, which may be a key in the wrong place.
fn without_keys(message: &str) -> String {
    let pieces = message.trim_end().split('\'');
    let hide = |piece| if may_hold_key(piece) { "<hidden>" } else { piece };
    pieces.map(hide).collect::<Vec<_>>().join("'")
}
