//! Failures, help and output streams.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bardo_tools_testkit::assert_has;

use crate::owner::{Owner, Ran};

#[test]
fn every_failure_is_an_error_object_under_json() {
    let owner = Owner::new();
    for (words, expected) in [
        (&[][..], "VALIDATION_USAGE"),
        (&["tools"], "VALIDATION_USAGE"),
        (&["toosl"], "'tools'"),
        (&["call"], "<TOOL>"),
        (&["devnet", "--port", "70000"], "VALIDATION_USAGE"),
        (&["tools", "list", "--profile", "tradr"], "Did you mean `trader`?"),
        (&["tools", "show", "data_get_balanse"], "Did you mean `data_get_balance`?"),
        (&["call", "data_get_balanse", "--token", "ETH"], "VALIDATION_UNKNOWN_TOOL"),
        (&["call", "data_get_balance", "--tokn", "ETH"], "'--token'"),
        (&["call", "data_get_balance"], "`token` is missing"),
        (&["call", "data_get_balance", "--args", "{token: ETH}"], "not JSON"),
        (&["call", "data_get_balance", "--args", "[]"], "must be a JSON object"),
        (&["--config", "absent.toml", "tools", "list"], "Cannot read absent.toml"),
    ] {
        assert_has!(owner.error(words), expected);
    }
}

#[test]
fn for_people_a_failure_goes_to_stderr_and_misuse_exits_with_2() {
    let owner = Owner::new();
    for (words, code) in [(&["tools", "show", "nothing"][..], 1), (&["tools", "shw"], 2)] {
        let ran = owner.run(words);
        assert_eq!((ran.code, &*ran.stdout), (Some(code), ""));
        assert!(ran.stderr.starts_with("error: VALIDATION_"), "{ran:?}");
    }
    let not_text = [OsStr::new("call"), OsStr::from_bytes(b"\xff")];
    assert_eq!(Ran::of(&mut owner.command(&not_text)).code, Some(2));
}

#[test]
fn a_key_in_the_wrong_place_is_not_repeated() {
    let (owner, key) = (Owner::new(), format!("0x{}", "5e".repeat(32)));
    let as_json = format!(r#"{{"token": "ETH", "private_key": "{key}"}}"#);
    for words in [
        &[&*key][..],
        &["call", &key],
        &["call", "data_get_balance", &key],
        &["call", "data_get_balance", "--private-key", &key],
        &["call", "data_get_balance", "--token", &key],
        &["call", "data_get_balance", "--args", &as_json],
        &["devnet", "--port", &key],
    ] {
        assert!(!owner.error(words).contains("5e5e"), "{words:?}");
    }
}

#[test]
fn typed_text_cannot_drive_the_terminal() {
    let hostile = "\u{1b}]0;title\u{7}\u{9b}2J\u{202e}\r";
    for words in [&[hostile][..], &["call", hostile], &["--config", hostile, "tools", "list"]] {
        let stderr = Owner::new().run(words).stderr;
        assert!(stderr.starts_with("error: "), "{stderr}");
        assert!(!stderr.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\r']), "{stderr:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for words in [&["tools", "list", "--json"][..], &["profiles"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(Owner::new().command(words).stdout(writer));
        assert_eq!((ran.code, &*ran.stderr), (Some(0), ""));
    }
}

#[test]
fn help_needs_no_valid_settings() {
    let owner = Owner::with_config("not toml");
    assert_has!(owner.text(&["--version"]), env!("CARGO_PKG_VERSION"));
    assert_has!(owner.text(&["call", "--help"]), "<TOOL>", "--args");
    assert_has!(
        owner.text(&["call", "DATA_get_token_price", "--help"]),
        "Get a token's current price",
        "--token <string>",
        "[required]",
        "--quote-currency",
        "[default \"USD\"]",
    );
}
