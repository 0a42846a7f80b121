//! Creation code, in the forms that packages ship it.

use std::fs;
use std::path::PathBuf;

use alloy_primitives::{Address, hex, keccak256};
use serde::Deserialize;

use crate::error::{At, Error, Result};
use crate::json;

/// The length of a library's address in hex, and so of solc's placeholder for it.
const PLACEHOLDER_LEN: usize = 40;

/// A cached folder that holds a package's files or a build's output.
pub(crate) struct Artifacts(pub(super) PathBuf);

/// Creation code in hex, which may still refer to libraries.
pub(crate) struct Bytecode {
    origin: String,
    hex: String,
}

impl Artifacts {
    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.0.join(file)
    }

    /// Reads a JSON artifact of Hardhat, Waffle, Foundry or solc.
    pub(crate) fn bytecode(&self, file: &str) -> Result<Bytecode> {
        #[derive(Deserialize)]
        struct Artifact {
            bytecode: Field,
        }
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Field {
            Bare(String),
            Nested { object: String },
        }

        let Artifact { bytecode: Field::Bare(hex) | Field::Nested { object: hex } } =
            json::read(&self.path(file))?;
        Ok(Bytecode { origin: file.to_owned(), hex })
    }

    /// Reads the hex that follows the `marks`, one after the other, in a source file.
    pub(crate) fn bytecode_after(&self, file: &str, marks: &[&str]) -> Result<Bytecode> {
        let path = self.path(file);
        let source = fs::read_to_string(&path).at(&path)?;
        let rest = marks.iter().try_fold(&*source, |rest, mark| Some(rest.split_once(mark)?.1));
        let rest = rest.ok_or_else(|| Error::decode(file, format!("it lacks {marks:?}")))?;
        let hex = rest.chars().take_while(char::is_ascii_hexdigit).collect();
        Ok(Bytecode { origin: file.to_owned(), hex })
    }

    /// Reads the code embedded in a script, such as a TypeChain factory.
    pub(crate) fn typechain_bytecode(&self, file: &str) -> Result<Bytecode> {
        let path = self.path(file);
        let script = fs::read_to_string(&path).at(&path)?;
        let (hex, _) = script
            .split_once("bytecode = \"")
            .and_then(|(_, rest)| rest.split_once('"'))
            .ok_or_else(|| Error::decode(file, "it defines no `bytecode`"))?;
        Ok(Bytecode { origin: file.to_owned(), hex: hex.to_owned() })
    }
}

impl Bytecode {
    pub(crate) fn origin(&self) -> &str {
        &self.origin
    }

    /// Fills in every reference to the first library that is still unlinked.
    pub(crate) fn link(mut self, library: Address) -> Self {
        let start = self.hex.find("__$");
        if let Some(placeholder) = start.and_then(|at| self.hex.get(at..at + PLACEHOLDER_LEN)) {
            self.hex = self.hex.replace(placeholder, &hex::encode(library));
        }
        self
    }

    /// Fills in every reference to the library that solc knows as `path:Name`.
    pub(crate) fn link_as(self, name: &str, library: Address) -> Self {
        let placeholder = format!("__${}$__", hex::encode(&keccak256(name)[..17]));
        Self { hex: self.hex.replace(&placeholder, &hex::encode(library)), ..self }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        hex::decode(&self.hex).map_err(|error| Error::decode(&self.origin, error))
    }
}
