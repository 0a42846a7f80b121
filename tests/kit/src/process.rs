//! Child processes that neither see the developer's settings nor outlive their test.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command};

/// A command with `home` as its `BARDO_HOME`, and no other `BARDO_` variable but the cache's.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("BARDO_") && name != "BARDO_CACHE_DIR" {
            command.env_remove(name);
        }
    }
    command.env("BARDO_HOME", home);
    command
}

/// A child that is killed when this is dropped, as it is when a test fails.
#[derive(Debug)]
pub struct Reaped(pub Child);

impl Drop for Reaped {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// The URL in the line with which a server ends its greeting. `None` for any other line.
pub fn served_at(line: &str) -> Option<&str> {
    line.strip_prefix("Serving ")?.split_whitespace().next_back()
}

/// A size in Linux's `/proc/PID/status`, in MiB, such as `VmRSS` or its peak, `VmHWM`. `None` on
/// other systems.
pub fn memory(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}
