//! Runs other makers' clients, from `tests/interop`, installing them when their lock file changes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder of the npm package and of the Python requirements.
pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("interop")
}

/// Runs a command to its end and returns what it printed. Panics with its output if it fails.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let name = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {name:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{name:?} failed:\n{out}\n{err}");
    out.into_owned()
}

/// `tsx`, in the npm package.
pub fn tsx() -> Command {
    install("package-lock.json", "node_modules", || {
        run(in_folder("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]));
    });
    in_folder(folder().join("node_modules/.bin/tsx"))
}

/// `python`, in a virtual environment that has the requirements.
pub fn python() -> Command {
    let python = || in_folder(folder().join(".venv/bin/python"));
    install("requirements.txt", ".venv", || {
        run(in_folder("python3").args(["-m", "venv", "--clear", ".venv"]));
        run(python().args(["-m", "pip", "install", "--no-deps", "-r", "requirements.txt"]));
    });
    python()
}

fn in_folder(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder()).env("NO_PROXY", "127.0.0.1,localhost");
    command
}

/// A copy of the lock file, written last, says what `target` holds.
fn install(lock_file: &str, target: &str, install: impl FnOnce()) {
    let (lock_file, stamp) = (folder().join(lock_file), folder().join(target).join(".installed"));
    let turn = File::open(&lock_file).expect("the lock file exists");
    turn.lock().expect("the lock file can be locked");
    let wanted = fs::read(&lock_file).expect("the lock file is readable");
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
        install();
        fs::write(stamp, wanted).expect("the folder is writable");
    }
}
