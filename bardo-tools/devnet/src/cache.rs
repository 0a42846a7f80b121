//! Folders that are built once, whoever else is building and however a build ends.
//!
//! An entry is built under a lock in a staging folder, and then renamed into place. So an entry
//! that exists is complete, and reading one needs no lock.

use std::fs::{self, File, TryLockError};
use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{env, mem};

use alloy_primitives::{hex, keccak256};
use tempfile::TempDir;

use crate::error::{At, Error, Result};
use crate::{Options, Progress};

const LOCK_POLL: Duration = Duration::from_millis(50);

/// `BARDO_CACHE_DIR` if it is set, else `bardo` in the user's cache folder.
pub fn default_cache_dir() -> Option<PathBuf> {
    let chosen = env::var_os("BARDO_CACHE_DIR").filter(|dir| !dir.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("bardo")))
}

pub(crate) struct Cache<'a> {
    root: PathBuf,
    options: &'a Options,
}

pub(crate) enum Entry {
    Ready(PathBuf),
    Vacant(Staging),
}

/// The exclusive right to build an entry. Dropping it discards the work.
pub(crate) struct Staging {
    folder: TempDir,
    target: PathBuf,
    _lock: File,
}

impl<'a> Cache<'a> {
    pub(crate) fn open(options: &'a Options) -> Result<Self> {
        let root = options.cache_dir.clone().or_else(default_cache_dir).ok_or(Error::NoCacheDir)?;
        // Paths in the cache are handed to programs that run in other folders.
        Ok(Self { root: path::absolute(&root).at(&root)?.join("devnet"), options })
    }

    pub(crate) fn report(&self, step: Progress) {
        (self.options.progress)(step);
    }

    /// Looks up `section/label-<hash>`, where `inputs` is everything that shapes the content.
    pub(crate) async fn entry(&self, section: &str, label: &str, inputs: &[&str]) -> Result<Entry> {
        let section = self.root.join(section);
        let name = format!("{label}-{}", hex::encode(&keccak256(inputs.join("\0"))[..8]));
        let target = section.join(&name);
        if target.exists() {
            return Ok(Entry::Ready(target));
        }

        fs::create_dir_all(&section).at(&section)?;
        let lock = self.lock(&section.join(format!("{name}.lock"))).await?;
        if target.exists() {
            return Ok(Entry::Ready(target));
        }

        // Each attempt gets a folder of its own: a killed one's npm may still be writing.
        let prefix = format!("{name}.partial-");
        remove_abandoned(&section, &prefix);
        let folder = TempDir::with_prefix_in(&prefix, &section).at(&section)?;
        Ok(Entry::Vacant(Staging { folder, target, _lock: lock }))
    }

    /// Polls, because a thread blocked on the lock could not be cancelled with its future.
    async fn lock(&self, path: &Path) -> Result<File> {
        let file = File::create(path).at(path)?;
        let mut reported = false;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error).at(path),
                Err(TryLockError::WouldBlock) => {}
            }
            if !mem::replace(&mut reported, true) {
                self.report(Progress::Waiting);
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }
}

impl Staging {
    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Publishes the entry, and returns its final path.
    pub(crate) fn commit(mut self) -> Result<PathBuf> {
        fs::rename(self.path(), &self.target).at(&self.target)?;
        self.folder.disable_cleanup(true);
        Ok(self.target)
    }
}

/// Best effort: a folder that stays behind only wastes space.
fn remove_abandoned(section: &Path, prefix: &str) {
    for entry in fs::read_dir(section).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}
