//! The time to rebuild the CLI after an edit to one tool, beside that of a clean build.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::report::Report;
use crate::timing::Nanos;

const TOOL: &str = "catalog/account/src/transfers.rs";

/// Works on a copy of the last commit, in the `dev` profile.
pub(crate) fn run(report: &mut Report) {
    let copy = tempfile::tempdir().expect("a folder");
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    time(Command::new("git").args(["clone", "--quiet"]).arg(root).arg(copy.path()));
    let mut build = Command::new("cargo");
    build.args(["build", "--quiet", "--package", "golem-tools", "--target-dir", "target"]);
    build.current_dir(&copy).env("CARGO_INCREMENTAL", "1");
    let clean = time(&mut build);

    let source = fs::read_to_string(copy.path().join(TOOL)).expect("the tool's source");
    let edited = source.replace("\"Send ", "\"Pay ");
    assert_ne!(edited, source, "the edit changes the tool's code");
    fs::write(copy.path().join(TOOL), edited).expect("the edit");
    report.faster(
        "Rebuild after an edit to one tool",
        time(&mut build),
        ("a clean build", clean),
        10.0,
    );
}

fn time(command: &mut Command) -> Nanos {
    let start = Instant::now();
    assert!(command.status().expect("it starts").success(), "{command:?}");
    Nanos(start.elapsed().as_secs_f64() * 1e9)
}
