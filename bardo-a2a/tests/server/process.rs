//! The real program, in a process of its own.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use bardo_tools_testkit::{Devnet, Reaped, isolated, served_at};
use tempfile::TempDir;

use crate::client::Client;

pub(crate) struct Process {
    child: Reaped,
    pub(crate) client: Client,
    /// What it printed before it began to serve.
    pub(crate) greeting: String,
    home: TempDir,
}

/// The program on any free port, with `config` as the `golem.toml` in `home`.
pub(crate) fn command(home: &Path, config: &str) -> Command {
    fs::write(home.join("golem.toml"), config).unwrap();
    let mut command = isolated(env!("CARGO_BIN_EXE_bardo-a2a"), home);
    command.args(["--port", "0"]);
    command
}

/// The devnet's settings, with a wait that no loaded machine turns into a `pending` commit.
pub(crate) fn patient(devnet: &Devnet) -> String {
    devnet.config_toml(devnet.rpc_url()) + "\n[tools]\ncommit_wait_seconds = 120\n"
}

impl Process {
    /// Waits until it serves. Its client has the key that it made, or else `BARDO_AUTH_TOKEN`.
    pub(crate) fn start(config: &str, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let home = tempfile::tempdir().unwrap();
        let log = home.path().join("log");
        let mut command = command(home.path(), config);
        adjust(&mut command).stdout(Stdio::piped()).stderr(File::create(&log).unwrap());
        let mut child = Reaped(command.spawn().unwrap());
        let (mut output, mut greeting) =
            (BufReader::new(child.0.stdout.take().unwrap()), String::new());
        let url = loop {
            let ended = output.read_line(&mut greeting).unwrap() == 0;
            assert!(!ended, "it did not start: {}", fs::read_to_string(&log).unwrap());
            if let Some(url) = greeting.lines().next_back().and_then(served_at) {
                break url.to_owned();
            }
        };
        let made = greeting.split_whitespace().find(|word| word.starts_with("bardo_write_"));
        let token = command.get_envs().find(|(name, _)| *name == "BARDO_AUTH_TOKEN");
        let key = made.or_else(|| token?.1?.to_str()).unwrap_or_default();
        let client = Client::new(&url, key);
        Self { child, client, greeting, home }
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.0.id()
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    /// Tells a TypeScript suite how to call this server, and how to start another like it.
    pub(crate) fn introduce_to<'a>(&self, suite: &'a mut Command) -> &'a mut Command {
        suite.env("SERVER_URL", &self.client.url).env("SERVER_KEY", &self.client.key);
        suite.env("SERVER_PROGRAM", env!("CARGO_BIN_EXE_bardo-a2a")).env("SERVER_HOME", self.home())
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.home().join("log")).unwrap()
    }

    /// Asks it to stop, as a supervisor does.
    pub(crate) fn terminate(&self) {
        let pid = self.id().to_string();
        assert!(Command::new("sh").args(["-c", "kill -TERM $0", &pid]).status().unwrap().success());
    }

    pub(crate) fn kill(&mut self) {
        self.child.0.kill().unwrap();
        self.wait();
    }

    pub(crate) fn wait(&mut self) -> ExitStatus {
        self.child.0.wait().unwrap()
    }
}
