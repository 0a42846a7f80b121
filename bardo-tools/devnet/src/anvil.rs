//! The anvil process, tied to the life of this one.

use std::collections::VecDeque;
use std::env::{self, consts};
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;

use alloy_primitives::{Address, B256};
use serde::Deserialize;
use tempfile::TempDir;
use tokio::sync::{oneshot, watch};

use crate::cache::Cache;
use crate::error::{At, Error, Result};
use crate::toolchain::Package;
use crate::{Account, CHAIN_ID, json};

const SHELL: &str = "/bin/sh";
const SUPERVISOR: &str = include_str!("supervisor.sh");
const ACCOUNTS_FILE: &str = "accounts.json";
/// How many blocks back a call can go, as on a full node. Unbounded, anvil writes a copy of the
/// whole state to disk for every block: gigabytes within a thousand.
const STATES_KEPT: usize = 128;
/// How many of anvil's last lines explain its exit.
const TAIL_LINES: usize = 10;

/// What the chain starts from.
pub(crate) enum Origin<'a> {
    /// An empty chain, whose first block has this Unix time.
    Genesis(u64),
    /// A file with a dumped state.
    State(&'a Path),
}

/// A running anvil. Dropping it stops the process and removes its scratch folder.
#[derive(Debug)]
pub(crate) struct Anvil {
    supervisor: Child,
    scratch: TempDir,
    port: u16,
    last_output: watch::Receiver<Option<String>>,
}

impl Anvil {
    /// Fetches anvil if need be, starts it, and waits until it listens.
    pub(crate) async fn start(cache: &Cache<'_>, origin: Origin<'_>, port: u16) -> Result<Self> {
        let program = fetch(cache).await?;
        let scratch = TempDir::with_prefix("bardo-devnet-").at(env::temp_dir())?;
        let (supervisor, output) = spawn(&program, origin, port, scratch.path()).at(SHELL)?;

        // A thread rather than a task: a devnet may outlive the runtime that started it.
        let (on_listening, listening) = oneshot::channel();
        let (on_exit, last_output) = watch::channel(None);
        thread::spawn(move || on_exit.send_replace(Some(follow(output, on_listening))));

        let mut anvil = Self { supervisor, scratch, port, last_output };
        match listening.await {
            Ok(bound) => anvil.port = bound,
            Err(_) => return Err(anvil.exited().await),
        }
        Ok(anvil)
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// A temporary folder that is removed with the process.
    pub(crate) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub(crate) fn accounts(&self) -> Result<Vec<Account>> {
        #[derive(Deserialize)]
        struct Wallet {
            available_accounts: Vec<Address>,
            private_keys: Vec<B256>,
        }

        let wallet: Wallet = json::read(&self.scratch().join(ACCOUNTS_FILE))?;
        let pairs = wallet.available_accounts.into_iter().zip(wallet.private_keys);
        Ok(pairs.map(|(address, private_key)| Account { address, private_key }).collect())
    }

    /// Resolves, with the reason, once the process is gone.
    pub(crate) async fn exited(&self) -> Error {
        let mut last_output = self.last_output.clone();
        let output = last_output.wait_for(Option::is_some).await;
        match output.ok().and_then(|output| output.clone()).unwrap_or_default() {
            output if output.contains("Address already in use") => Error::PortTaken(self.port),
            output => Error::AnvilExited(output),
        }
    }
}

impl Drop for Anvil {
    fn drop(&mut self) {
        // A line for each of the script's reads. Only closing the pipe could hang on macOS, where
        // a process spawned at the same moment as the supervisor may have inherited it.
        if let Some(input) = &mut self.supervisor.stdin {
            input.write_all(b"\n\n").ok();
        }
        // By the time this returns, the port is free again.
        self.supervisor.wait().ok();
    }
}

async fn fetch(cache: &Cache<'_>) -> Result<PathBuf> {
    let spec = match (consts::OS, consts::ARCH) {
        ("linux", "x86_64") => "@foundry-rs/anvil-linux-amd64@1.7.1",
        ("linux", "aarch64") => "@foundry-rs/anvil-linux-arm64@1.7.1",
        ("macos", "x86_64") => "@foundry-rs/anvil-darwin-amd64@1.7.1",
        ("macos", "aarch64") => "@foundry-rs/anvil-darwin-arm64@1.7.1",
        _ => return Err(Error::UnsupportedPlatform),
    };
    Ok(Package { spec, keep: &["bin/anvil"] }.fetch(cache).await?.path("bin/anvil"))
}

/// Starts anvil under the supervisor script, and returns that and anvil's output.
///
/// Linux's parent-death signal would not do: it fires when the spawning *thread* ends.
fn spawn(
    program: &Path,
    origin: Origin<'_>,
    port: u16,
    scratch: &Path,
) -> io::Result<(Child, PipeReader)> {
    let (output, writer) = io::pipe()?;
    let mut command = Command::new(SHELL);
    command.args(["-c", SUPERVISOR, "devnet-supervisor"]).args([scratch, program]);
    command.args(["--host", "127.0.0.1", "--port", &port.to_string()]);
    command.args(["--chain-id", &CHAIN_ID.to_string(), "--color", "never"]);
    command.arg("--config-out").arg(scratch.join(ACCOUNTS_FILE));
    command.args(["--prune-history", &STATES_KEPT.to_string()]);
    match origin {
        Origin::Genesis(time) => command.arg("--timestamp").arg(time.to_string()),
        Origin::State(file) => command.arg("--load-state").arg(file),
    };
    command.env_remove("RUST_LOG").env_remove("RUST_BACKTRACE");
    command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    // In a group of its own, the supervisor survives a signal to ours, and can clean up after it.
    Ok((command.process_group(0).spawn()?, output))
}

/// Reads anvil's output to its end, announcing the port on the way. Returns the last lines.
fn follow(output: PipeReader, on_listening: oneshot::Sender<u16>) -> String {
    let mut on_listening = Some(on_listening);
    let mut tail = VecDeque::new();
    for line in BufReader::new(output).split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line).into_owned();
        if let Some(Ok(port)) = line.strip_prefix("Listening on 127.0.0.1:").map(str::parse)
            && let Some(on_listening) = on_listening.take()
        {
            on_listening.send(port).ok();
        }
        if tail.len() == TAIL_LINES {
            tail.pop_front();
        }
        tail.push_back(line);
    }
    Vec::from(tail).join("\n")
}
