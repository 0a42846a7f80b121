//! Getting bytecode: out of npm packages and crates, or from Solidity through npm's solc.

mod artifacts;
mod cargo;
mod npm;
mod solc;

use std::io::ErrorKind;
use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

pub(crate) use self::artifacts::{Artifacts, Bytecode};
pub(crate) use self::cargo::Crate;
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

/// Extracts into `folder` the paths to `keep` under an archive's `root`.
///
/// It runs the system's tar, because some packages unpack to hundreds of megabytes, and tests would
/// inflate them with unoptimised code.
async fn unpack(archive: &str, root: &str, keep: &[&str], folder: &Path) -> Result<()> {
    let members: Vec<_> = keep.iter().map(|path| format!("{root}/{path}")).collect();
    let mut extract = vec!["-xzf", archive, "--strip-components=1"];
    extract.extend(members.iter().map(String::as_str));
    run("tar", &extract, folder).await.map(drop)
}
