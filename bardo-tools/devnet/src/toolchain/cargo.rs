//! Pinned crates, which are unpacked and never compiled.

use std::path::PathBuf;
use std::{env, fs};

use super::{Artifacts, run, unpack};
use crate::Progress;
use crate::cache::{Cache, Entry};
use crate::error::{At, Error, Result};

pub(crate) struct Crate {
    /// `name@version`, with an exact version.
    pub(crate) spec: &'static str,
    /// The files and folders to keep, relative to the crate's root.
    pub(crate) keep: &'static [&'static str],
}

impl Crate {
    /// Downloads the crate, unless it is cached.
    pub(crate) async fn fetch(&self, cache: &Cache<'_>) -> Result<Artifacts> {
        let staging = match cache.entry("packages", self.spec, self.keep).await? {
            Entry::Ready(folder) => return Ok(Artifacts(folder)),
            Entry::Vacant(staging) => staging,
        };
        cache.report(Progress::Fetching(self.spec));

        // The one command that downloads a crate without its dependencies.
        run("cargo", &["info", "--quiet", self.spec], staging.path()).await?;
        let root = self.spec.replace('@', "-");
        let archive = downloaded(&format!("{root}.crate"))?;
        unpack(&archive.to_string_lossy(), &root, self.keep, staging.path()).await?;
        staging.commit().map(Artifacts)
    }
}

/// Cargo keeps a folder of archives for each registry.
fn downloaded(file: &str) -> Result<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(dirs::home_dir()?.join(".cargo"))).unwrap_or_default();
    let registries = home.join("registry/cache");
    let folders = fs::read_dir(&registries).at(&registries)?.flatten();
    let found = folders.map(|folder| folder.path().join(file)).find(|path| path.exists());
    found.ok_or_else(|| Error::Program {
        program: "cargo",
        output: format!("it left no {file} under {}", registries.display()),
    })
}
