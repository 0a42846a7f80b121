//! JSON files, with errors that name the file.

use std::fs;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{At, Error, Result};

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).at(path)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::decode(path.display(), error))
}

pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    serde_json::to_vec(value).map_err(Into::into).and_then(|bytes| fs::write(path, bytes)).at(path)
}
