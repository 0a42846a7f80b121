//! `catalog generate`.

use std::fs;

use bardo_tools::{Value, json};
use bardo_tools_testkit::assert_has;

use crate::owner::Owner;

const GENERATE: &[&str] = &["catalog", "generate"];
const CHECK: &[&str] = &["catalog", "generate", "--check"];
const BALANCE: &str = "catalog/generated/tools/data_get_balance.json";

#[test]
fn the_checked_in_files_are_up_to_date() {
    let repository = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let ran = Owner::new().run(&[CHECK, &["--root", repository]].concat());
    let fix = "From the repository's root, run `cargo run -p golem-tools -- catalog generate`.";
    assert_eq!(ran.code, Some(0), "{}{fix}", ran.stderr);
}

#[test]
fn a_check_writes_nothing_and_a_second_run_changes_nothing() {
    let owner = Owner::new();
    assert_has!(owner.error(CHECK), "CONFIG_CATALOG_STALE", "golem-tools catalog generate");
    assert!(!owner.home().join("docs").exists());

    owner.json(GENERATE);
    assert_eq!(owner.json(GENERATE), json!({ "written": [], "removed": [] }));
    let text = fs::read_to_string(owner.home().join(BALANCE)).unwrap();
    let mut entry: Value = text.parse().unwrap();
    entry.sort_all_objects();
    assert_eq!(format!("{entry:#}\n"), text);
    entry.as_object_mut().unwrap().remove("$comment");
    assert_eq!(entry, owner.json(&["tools", "show", "data_get_balance"]));
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let owner = Owner::new();
    let at = |path| owner.home().join(path);
    owner.json(GENERATE);
    let generated = fs::read_to_string(at(BALANCE)).unwrap();
    let (stale, notes) = ("catalog/generated/tools/removed_tool.json", "docs/tools/notes.md");
    fs::write(at(stale), &generated).unwrap();
    fs::write(at(BALANCE), generated.replace("holder", "owner")).unwrap();
    fs::write(at(notes), "Mine.").unwrap();

    assert_has!(owner.error(CHECK), BALANCE);
    assert_eq!(owner.json(GENERATE), json!({ "written": [BALANCE], "removed": [stale] }));
    assert_eq!(fs::read_to_string(at(BALANCE)).unwrap(), generated);
    assert!(!at(stale).exists());

    fs::rename(at(notes), at("docs/tools/README.md")).unwrap();
    assert_has!(owner.error(GENERATE), "README.md was not written by this command");
    assert_eq!(fs::read_to_string(at("docs/tools/README.md")).unwrap(), "Mine.");
}
