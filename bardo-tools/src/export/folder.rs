//! Writes a plugin's files, and replaces only what an earlier export wrote.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use alloy_primitives::{B256, keccak256};
use bardo_tools_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

const IN_USE: Code = Code::new("VALIDATION_FOLDER_IN_USE");
const RECORD: &str = ".bardo-export.json";

/// What the last export left in a folder.
#[derive(Deserialize, Serialize)]
struct Record {
    framework: String,
    hashes: BTreeMap<String, B256>,
}

pub(super) fn write(folder: &Path, framework: &str, files: &BTreeMap<&str, String>) -> Result<()> {
    let earlier = read(&folder.join(RECORD))?;
    let earlier = earlier.and_then(|json| serde_json::from_slice::<Record>(&json).ok());
    match earlier.filter(|record| record.framework == framework) {
        Some(record) => check_unchanged(folder, &record, files)?,
        None if is_empty(folder).map_err(failed_at(folder))? => {}
        None => {
            return Err(IN_USE.error(format!(
                "{} is not empty, and is no earlier export for {framework}. Choose another folder.",
                folder.display()
            )));
        }
    }

    let hashes = files.iter().map(|(&name, text)| (name.to_owned(), keccak256(text))).collect();
    let record = serde_json::json!(Record { framework: framework.to_owned(), hashes }).to_string();
    for (name, text) in files.iter().chain([(&RECORD, &record)]) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(failed_at(folder))?;
        fs::write(&path, text).map_err(failed_at(&path))?;
    }
    Ok(())
}

/// A file may also be the new one already, if an export was interrupted.
fn check_unchanged(folder: &Path, record: &Record, files: &BTreeMap<&str, String>) -> Result<()> {
    for (&name, text) in files {
        let path = folder.join(name);
        if let Some(found) = read(&path)?
            && found != text.as_bytes()
            && record.hashes.get(name) != Some(&keccak256(found))
        {
            return Err(IN_USE.error(format!(
                "{} has changed since it was exported. Move it, or choose another folder.",
                path.display()
            )));
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some).map_err(failed_at(path)),
    }
}

fn is_empty(folder: &Path) -> io::Result<bool> {
    // To `join` an empty path is the current folder, but to `read_dir` it is one that is absent.
    match fs::read_dir(Path::new(".").join(folder)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        entries => Ok(entries?.next().is_none()),
    }
}

fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Code::FILE_FAILED.error(format!("{}: {error}.", path.display()))
}
