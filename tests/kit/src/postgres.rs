//! A PostgreSQL server of a test's own.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65_534;
/// Runs the server until standard input closes, which it does even if the test is killed.
const SUPERVISOR: &str = r#""$@" & read -r _; kill -QUIT $!; wait"#;

/// A fresh server on loopback. It stops when this is dropped.
#[derive(Debug)]
pub struct Postgres {
    server: Option<Child>,
    port: u16,
    folder: TempDir,
}

impl Postgres {
    /// Starts one, installing the system's package first if it is missing.
    pub fn start() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        if is_root(&folder) {
            chown(&folder, Some(NOBODY), Some(NOBODY)).expect("a folder for the server");
        }
        let mut postgres = Self { server: None, port: 0, folder };
        let mut initdb = postgres.command(programs().join("initdb"));
        run(initdb.args([
            "-D",
            "data",
            "-U",
            "bardo",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]));
        // As late as can be, since another test may take it.
        let port = TcpListener::bind("127.0.0.1:0").and_then(|probe| probe.local_addr());
        postgres.port = port.expect("a free port").port();
        postgres.resume();
        postgres
    }

    /// The value for `BARDO_DATABASE_URL`.
    pub fn url(&self) -> String {
        format!("postgres://bardo@127.0.0.1:{}/postgres", self.port)
    }

    /// Stops the server as a crash would.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            // Waiting closes its standard input.
            server.wait().ok();
        }
    }

    /// Starts it again, with its data and on its port.
    pub fn resume(&mut self) {
        let port = self.port.to_string();
        let mut server = self.command("sh");
        server.args(["-c", SUPERVISOR, "sh"]).arg(programs().join("postgres"));
        server.args(["-D", "data", "-p", &port, "-h", "127.0.0.1", "-k", "", "-F"]);
        self.server = Some(
            server.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().expect("PostgreSQL starts"),
        );

        let mut ask = Command::new(programs().join("pg_isready"));
        ask.args(["-q", "-h", "127.0.0.1", "-U", "bardo", "-p", &port]);
        let answers = (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            ask.status().is_ok_and(|status| status.success())
        });
        assert!(answers, "PostgreSQL did not come up on port {port}");
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        if self.folder.path().metadata().is_ok_and(|folder| folder.uid() == NOBODY) {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn is_root(made_by_us: impl AsRef<Path>) -> bool {
    made_by_us.as_ref().metadata().is_ok_and(|made| made.uid() == 0)
}

/// The folder of the server's programs. Debian keeps it off the `PATH`.
fn programs() -> PathBuf {
    let find = || {
        let debian = fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path().join("bin"));
        let path: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        debian.chain(path).find(|folder| folder.join("initdb").exists())
    };
    let lock_path = std::env::temp_dir().join("bardo-postgres-install.lock");
    let lock = File::options().append(true).create(true).open(&lock_path).expect("a lock file");
    lock.lock().expect("the install lock");
    find().unwrap_or_else(|| {
        let sudo = if is_root(&lock_path) { "" } else { "sudo -n" };
        let install = format!("{sudo} apt-get update -q && {sudo} env DEBIAN_FRONTEND=noninteractive apt-get install -qy postgresql");
        run(Command::new("sh").args(["-c", &install]));
        find().expect("the tests need PostgreSQL's server programs")
    })
}

fn run(command: &mut Command) {
    let output = command.output().expect("the command starts");
    assert!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}
