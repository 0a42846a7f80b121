//! A devnet in another process, for tests that kill it or change its environment.

use std::process::Stdio;
use std::time::Duration;
use std::{env, io, thread};

use bardo_tools_devnet::{Devnet, Options, Progress};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{self, ChildStdout, Command};

/// Holds the progress line at which the child stalls, until it is killed.
pub(crate) const STALL_AT: &str = "DEVNET_TEST_STALL_AT";

pub(crate) struct Child {
    process: process::Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Child {
    /// Runs this test binary again, as [`main`].
    pub(crate) fn spawn(variables: &[(&str, &str)]) -> Self {
        let mut process = Command::new(env::current_exe().unwrap())
            .args(["child::main", "--exact", "--ignored", "--nocapture"])
            .envs(variables.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, lines }
    }

    /// Reads up to the line that has `marker`, and returns what follows the marker.
    pub(crate) async fn read_after(&mut self, marker: &str) -> String {
        let mut skipped = Vec::new();
        while let Some(line) = self.lines.next_line().await.unwrap() {
            match line.split_once(marker) {
                Some((_, rest)) => return rest.to_owned(),
                None => skipped.push(line),
            }
        }
        panic!("the child never printed {marker:?}, only {skipped:#?}");
    }

    /// Sends SIGKILL, so that no destructor runs.
    pub(crate) async fn kill(mut self) {
        self.process.kill().await.unwrap();
    }
}

#[tokio::test]
#[ignore = "the entry point of other tests' child processes"]
async fn main() {
    let report = |step: Progress| {
        println!("{step}");
        if env::var(STALL_AT).is_ok_and(|line| line == step.to_string()) {
            thread::sleep(Duration::from_secs(600));
        }
    };
    match Devnet::start(Options::default().on_progress(report)).await {
        Ok(devnet) => {
            println!("ready: {}", serde_json::to_string(devnet.info()).unwrap());
            io::read_to_string(io::stdin()).unwrap();
        }
        Err(error) => println!("failed: {error}"),
    }
}
