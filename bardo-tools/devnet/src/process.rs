//! A node's process, tied to the life of this one.

use std::collections::VecDeque;
use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use tempfile::TempDir;
use tokio::sync::{oneshot, watch};

use crate::error::{At, Error, Result};

const SHELL: &str = "/bin/sh";
const SUPERVISOR: &str = include_str!("supervisor.sh");
/// How many of a node's last lines explain its exit.
const TAIL_LINES: usize = 10;

/// How to start a node, and how to read its output.
pub(crate) struct Launch<'a> {
    pub(crate) program: &'a Path,
    pub(crate) args: Vec<OsString>,
    /// The port that `args` ask for.
    pub(crate) port: u16,
    /// What the node prints just before the port that it has bound.
    pub(crate) greeting: &'static str,
    /// Makes the error for an exit, from the node's last lines.
    pub(crate) exit_error: fn(String) -> Error,
}

/// A running node. Dropping it stops the process and removes its scratch folder.
#[derive(Debug)]
pub(crate) struct Process {
    supervisor: Child,
    scratch: TempDir,
    port: u16,
    last_output: watch::Receiver<Option<String>>,
    exit_error: fn(String) -> Error,
}

/// A folder for one node's files.
pub(crate) fn scratch() -> Result<TempDir> {
    TempDir::with_prefix("bardo-devnet-").at(env::temp_dir())
}

impl Process {
    /// Starts a node, and waits until it listens.
    pub(crate) async fn start(launch: Launch<'_>, scratch: TempDir) -> Result<Self> {
        let (supervisor, output) = spawn(&launch, scratch.path()).at(SHELL)?;
        let Launch { port, greeting, exit_error, .. } = launch;

        // A thread rather than a task: a devnet may outlive the runtime that started it.
        let (on_listening, listening) = oneshot::channel();
        let (on_exit, last_output) = watch::channel(None);
        thread::spawn(move || on_exit.send_replace(Some(follow(output, greeting, on_listening))));

        let mut process = Self { supervisor, scratch, port, last_output, exit_error };
        match listening.await {
            Ok(bound) => process.port = bound,
            Err(_) => return Err(process.exited().await),
        }
        Ok(process)
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// A temporary folder that is removed with the process.
    pub(crate) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Resolves, with the reason, once the process is gone.
    pub(crate) async fn exited(&self) -> Error {
        let mut last_output = self.last_output.clone();
        let output = last_output.wait_for(Option::is_some).await;
        let output = output.ok().and_then(|output| output.clone()).unwrap_or_default();
        if output.to_lowercase().contains("address already in use") {
            return Error::PortTaken(self.port);
        }
        (self.exit_error)(output)
    }
}

impl Drop for Process {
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

/// Starts the node under the supervisor script, and returns that and the node's output.
///
/// Linux's parent-death signal would not do: it fires when the spawning *thread* ends.
fn spawn(launch: &Launch<'_>, scratch: &Path) -> io::Result<(Child, PipeReader)> {
    let (output, writer) = io::pipe()?;
    let mut command = Command::new(SHELL);
    command.args(["-c", SUPERVISOR, "devnet-supervisor"]).args([scratch, launch.program]);
    command.args(&launch.args).env_remove("RUST_LOG").env_remove("RUST_BACKTRACE");
    command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    // In a group of its own, the supervisor survives a signal to ours, and can clean up after it.
    Ok((command.process_group(0).spawn()?, output))
}

/// Reads a node's output to its end, announcing the port on the way. Returns the last lines.
fn follow(output: PipeReader, greeting: &str, on_listening: oneshot::Sender<u16>) -> String {
    let port_in = |line: &str| line.split_once(greeting)?.1.split(' ').next()?.parse().ok();
    let mut on_listening = Some(on_listening);
    let mut tail = VecDeque::new();
    for line in BufReader::new(output).split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line).into_owned();
        if let Some(port) = port_in(&line)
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
