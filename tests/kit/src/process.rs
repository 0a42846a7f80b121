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
