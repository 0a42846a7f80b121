//! `wallet`.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use bardo_tools::Value;
use bardo_tools_testkit::assert_has;

use crate::owner::{Owner, Ran};

const KEY: &str = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";
const ADDRESS: &str = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
const NEW: [&str; 4] = ["wallet", "new", "--password-file", "password"];

fn with_password(owner: Owner, password: &str) -> Owner {
    fs::write(owner.home().join("password"), password).unwrap();
    owner
}

#[test]
fn a_new_key_is_private_is_found_and_is_never_overwritten() {
    let owner = with_password(Owner::new(), "a long password\n");
    assert_has!(owner.error(&["wallet", "address"]), "WALLET_NOT_CONFIGURED", "wallet new");
    let made = owner.json(&NEW);
    let path = owner.home().join("keystore.json");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(owner.text(&["wallet", "address"]).trim(), made["address"]);

    let saved = fs::read(&path).unwrap();
    assert_has!(owner.error(&NEW), "WALLET_KEY_EXISTS");
    assert_eq!(fs::read(&path).unwrap(), saved);
}

#[test]
fn a_key_is_imported_from_standard_input_alone() {
    let owner = Owner::with_config("public_endpoints = false\nwallet.keystore = 'keys/golem.json'");
    let import = |key: &str, more: &[&str]| {
        let input = owner.home().join("input");
        fs::write(&input, key).unwrap();
        let mut command = owner.command(&[&["wallet", "import", "--json"], more].concat());
        command.env("BARDO_WALLET_PASSWORD", "12345678").stdin(File::open(input).unwrap());
        let ran = Ran::of(&mut command);
        assert!(!format!("{ran:?}").contains(&KEY[2..20]), "{ran:?}");
        ran.stdout.parse::<Value>().unwrap()
    };
    assert_has!(import("", &[KEY])["error"], "VALIDATION_USAGE");
    assert_has!(import(&KEY[..60], &[])["error"], "64 hex digits");
    assert_eq!(import(&format!(" {}\r\n", &KEY[2..]), &[])["address"], ADDRESS);

    assert!(!fs::read_to_string(owner.home().join("keys/golem.json")).unwrap().contains(&KEY[2..]));
    assert_eq!(owner.json(&["wallet", "address"])["address"], ADDRESS);
}

#[test]
fn no_key_is_made_that_is_weakly_kept_or_would_not_be_used() {
    let owner = with_password(Owner::new(), "short\n");
    assert_has!(owner.error(&NEW), "at least 8 characters");
    assert_has!(owner.error(&["wallet", "new"]), "BARDO_WALLET_PASSWORD");
    assert!(!owner.home().join("keystore.json").exists());

    let config = format!("public_endpoints = false\nwallet.private_key = '{KEY}'");
    let owner = with_password(Owner::with_config(&config), "a long password");
    assert_has!(owner.error(&NEW), "--out");
    assert_has!(owner.text(&[&NEW[..], &["--out", "next.json"]].concat()), "set `keystore`");
    assert_eq!(owner.json(&["wallet", "address"])["address"], ADDRESS);
}
