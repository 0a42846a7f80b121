//! An owner with a home folder of their own and a clean environment.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use bardo_tools::Value;
use bardo_tools_testkit::{Devnet, isolated};
use tempfile::TempDir;

pub(crate) struct Owner(TempDir);

/// What a command did.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Owner {
    /// An owner with no chain at all, so that nothing can be dialled.
    pub(crate) fn new() -> Self {
        Self::with_config("public_endpoints = false")
    }

    pub(crate) fn on(devnet: &Devnet) -> Self {
        Self::with_config(&devnet.config_toml(devnet.rpc_url()))
    }

    pub(crate) fn with_config(toml: &str) -> Self {
        let home = TempDir::new().unwrap();
        std::fs::write(home.path().join("golem.toml"), toml).unwrap();
        Self(home)
    }

    pub(crate) fn home(&self) -> &Path {
        self.0.path()
    }

    /// The command, to be run in the home folder.
    pub(crate) fn command(&self, words: &[impl AsRef<OsStr>]) -> Command {
        let mut command = isolated(env!("CARGO_BIN_EXE_golem-tools"), self.home());
        command.args(words).current_dir(self.home());
        command
    }

    pub(crate) fn run(&self, words: &[&str]) -> Ran {
        Ran::of(&mut self.command(words))
    }

    /// What a command that must succeed prints for people.
    pub(crate) fn text(&self, words: &[&str]) -> String {
        let ran = self.run(words);
        assert_eq!((ran.code, &*ran.stderr), (Some(0), ""), "{words:?}: {}", ran.stdout);
        ran.stdout
    }

    /// What a command that must succeed prints under `--json`.
    pub(crate) fn json(&self, words: &[&str]) -> Value {
        self.text(&[words, &["--json"]].concat()).parse().unwrap()
    }

    /// The exit code of a command that prints a result either way, and that result.
    pub(crate) fn verdict(&self, words: &[&str]) -> (i32, Value) {
        let ran = self.run(&[words, &["--json"]].concat());
        (ran.code.unwrap(), ran.stdout.parse().unwrap_or_else(|_| panic!("{words:?}: {ran:?}")))
    }

    pub(crate) fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.home().join(file)).unwrap()
    }

    pub(crate) fn write(&self, file: &str, text: &str) {
        std::fs::write(self.home().join(file), text).unwrap();
    }

    /// The code and message that a command that must fail prints under `--json`.
    pub(crate) fn error(&self, words: &[&str]) -> String {
        let ran = self.run(&[words, &["--json"]].concat());
        assert!(matches!(ran.code, Some(1 | 2)) && ran.stderr.is_empty(), "{words:?}: {ran:?}");
        let error = ran.stdout.parse::<Value>().unwrap()["error"].take();
        serde_json::from_value::<bardo_tools::Error>(error).unwrap().to_string()
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}
