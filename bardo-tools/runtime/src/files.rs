//! Where secrets and state are kept.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Makes a folder, and any above it, that only this user can open. One that exists stays as it is.
pub fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A new file that only this user can open. It appears whole or not at all, and replaces none.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    /// An empty draft beside `destination`. Dropping it removes it.
    pub fn new(destination: &Path) -> io::Result<Self> {
        let destination = std::path::absolute(destination)?;
        Ok(Self { file: NamedTempFile::new_in(folder_of(&destination))?, destination })
    }

    /// Where it is until it is published.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The open file.
    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Gives it its name, and returns once it is on disk. Fails if a file has that name.
    pub fn publish(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.file.persist_noclobber(&self.destination)?;
        File::open(folder_of(&self.destination))?.sync_all()
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
