//! `wallet new`, `wallet import` and `wallet address`.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use bardo_tools::config::WalletSettings;
use bardo_tools::{Addr, Code, Error, Keystore, Result, json};
use clap::{Args, Subcommand};
use secrecy::{ExposeSecret, SecretString};

use crate::session::Session;

/// Far more than a key with any spaces around it.
const MAX_KEY_BYTES: u64 = 4096;

#[derive(Subcommand)]
pub(crate) enum Wallet {
    /// Make a key, and save it encrypted
    New(Saving),
    /// Encrypt a key that you have; it is read from standard input, or asked for
    Import(Saving),
    /// Show the wallet's address
    Address,
}

#[derive(Args)]
pub(crate) struct Saving {
    /// Where to save it [default: the configured keystore, else keystore.json in BARDO_HOME]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// A file whose first line is the password [default: the configured password, else ask]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
}

impl Wallet {
    pub(crate) fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::New(saving) => saving.save(session, Keystore::create),
            Self::Import(saving) => saving
                .save(session, |path, password| Keystore::import(path, &read_key()?, password)),
            Self::Address => show_address(session),
        }
    }
}

impl Saving {
    fn save<A: Into<Addr>>(
        self,
        session: &Session,
        save: impl FnOnce(&Path, &SecretString) -> Result<A>,
    ) -> Result<()> {
        let settings = session.settings()?;
        let (mut wallet, is_configured) = (settings.wallet, self.out.is_none());
        let path = self.out.map_or_else(|| own_keystore(&wallet, settings.home.as_deref()), Ok)?;
        let has_password = wallet.password.is_some() || wallet.password_file.is_some();
        if self.password_file.is_some() {
            (wallet.password, wallet.password_file) = (None, self.password_file);
        }
        let password = wallet.read_password()?.map_or_else(ask_password, Ok)?;
        let address: Addr = save(&path, &password)?.into();

        session.console.result(&json!({ "address": address, "keystore": path.to_string_lossy() }), || {
            let mut text = format!(
                "{address}\nSaved in {}. Back up the file and its password: nothing can recover \
                 either.",
                path.display()
            );
            if !is_configured {
                text += "\nTo use it, set `keystore` under [wallet] in golem.toml.";
            }
            if !has_password {
                text += "\nTo sign, set BARDO_WALLET_PASSWORD, or `password_file` under [wallet].";
            }
            text
        })
    }
}

/// The path at which the settings will find the new key.
fn own_keystore(wallet: &WalletSettings, home: Option<&Path>) -> Result<PathBuf> {
    if wallet.private_key.is_some() || wallet.privy.is_some() {
        return Err(Code::INVALID_CONFIG.error(
            "The wallet has a key already, as `private_key` or at Privy, and takes only one. \
             Remove that setting, or save this key elsewhere with --out.",
        ));
    }
    let path = wallet.keystore_path(home);
    path.ok_or_else(|| Code::INVALID_CONFIG.error("There is no home folder. Set BARDO_HOME."))
}

fn show_address(session: &Session) -> Result<()> {
    let registry = session.registry()?.build()?;
    let custody = registry.custody()?;
    let (wallet, sender) = (Addr(custody.wallet()), Addr(custody.sender()));
    if wallet != sender {
        session.console.note(&format!("Its session key, which pays for gas, is {sender}."));
    }
    let result = json!({ "address": wallet, "sender": sender, "custody": custody.kind() });
    session.console.result(&result, || wallet.to_string())
}

fn ask_password() -> Result<SecretString> {
    if !io::stdin().is_terminal() {
        return Err(Code::INVALID_CONFIG
            .error("A password is needed. Set BARDO_WALLET_PASSWORD, or give --password-file."));
    }
    let password = ask("Password: ")?;
    if ask("The same again: ")?.expose_secret() != password.expose_secret() {
        return Err(Code::INVALID_ARGUMENT.error("The passwords differ. Nothing was saved."));
    }
    Ok(password)
}

/// Never an argument, which other users and the shell's history could see.
fn read_key() -> Result<SecretString> {
    if io::stdin().is_terminal() {
        return ask("Private key: ");
    }
    io::read_to_string(io::stdin().take(MAX_KEY_BYTES)).map(Into::into).map_err(unreadable)
}

fn ask(prompt: &str) -> Result<SecretString> {
    rpassword::prompt_password(prompt).map(Into::into).map_err(unreadable)
}

fn unreadable(error: io::Error) -> Error {
    Code::INVALID_ARGUMENT.error(format!("Cannot read the input: {error}."))
}
