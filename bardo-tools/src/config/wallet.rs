//! The `[wallet]` table, and a Golem's choice of custody.

use secrecy::SecretString;
use serde::Deserialize;

/// Who holds the key. The secrets themselves come from [`WalletSettings`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CustodyConfig {
    /// Whichever kind the owner's settings describe, or none.
    #[default]
    FromSettings,
    /// No wallet, whatever the settings say.
    None,
    /// A key on this machine.
    LocalKey,
    /// A Privy server wallet.
    Embedded {
        /// The Privy app that owns the wallet.
        privy_app_id: String,
    },
    /// A session key that acts for the owner's smart account.
    Delegation,
}

/// The `[wallet]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct WalletSettings {
    /// A key in plain text, for development.
    pub private_key: Option<SecretString>,
}
