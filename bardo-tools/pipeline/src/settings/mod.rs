//! The `[safety]` and `[wallet]` tables of `golem.toml`.

mod safety;
mod wallet;

use std::path::Path;

use bardo_tools_core::{Code, Error, Result};

pub use self::safety::{AllowlistMode, Limit, SafetyConfig};
pub use self::wallet::{DelegationSettings, PrivySettings, WalletSettings, first_line};

/// A fault in the settings, which is the owner's to mend.
pub fn invalid(message: impl Into<String>) -> Error {
    Code::INVALID_CONFIG.error(message)
}

/// The text of a file that the settings name.
pub fn read_text(path: &Path) -> Result<String> {
    std::fs::read_to_string(path)
        .map_err(|e| invalid(format!("Cannot read {}: {e}.", path.display())))
}
