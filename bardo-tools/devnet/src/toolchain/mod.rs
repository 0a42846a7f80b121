//! Getting bytecode: out of npm packages, or from Solidity through npm's solc.

mod artifacts;
mod npm;
mod solc;

use std::io::ErrorKind;
use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

pub(crate) use self::artifacts::{Artifacts, Bytecode};
pub(crate) use self::npm::Package;
pub(crate) use self::solc::{Build, SOLC_0_8_26, source};
use crate::error::{Error, Result};

/// Runs a program in `folder` to its end, and returns its standard output.
async fn run(program: &'static str, args: &[&str], folder: &Path) -> Result<String> {
    let failed = |output: String| Error::Program { program, output };
    let mut command = Command::new(program);
    command.args(args).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    let output = command.output().await.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::MissingProgram(program),
        _ => failed(error.to_string()),
    })?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(failed(format!("{}\n{}", output.status, stderr.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
