//! `completions`.

use std::path::Path;

use bardo_tools::{Result, catalog};
use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::call;
use crate::cli::Cli;
use crate::session::Session;

pub(super) fn run(session: &Session, shell: Shell) -> Result<()> {
    let tools = [catalog::linked_tools()?, catalog::model_tools()].concat();
    let names = PossibleValuesParser::new(tools.iter().map(|tool| tool.name));
    let with_names =
        |command: Command| command.mut_arg("tool", |it| it.value_parser(names.clone()));
    let mut grammar = Cli::command()
        .mut_subcommand(call::NAME, with_names)
        .mut_subcommand("tools", |tools| tools.mut_subcommand("show", with_names));

    // A program with tools of its own has a name of its own.
    let program = std::env::args_os().next().unwrap_or_default();
    let program = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar, &*program, &mut script);
    // For bash, clap_complete 4.6 spells a hyphen in the name in two ways, which then never match.
    let [odd, usual] = ["__subcmd__", "__"].map(|hyphen| program.replace('-', hyphen));
    session.console.text(&String::from_utf8_lossy(&script).replace(&odd, &usual))
}
