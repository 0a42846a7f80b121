//! `export`. The server's tests load what it writes into the frameworks.

use std::fs;

use bardo_tools::catalog::model_tools;
use bardo_tools_testkit::assert_has;

use crate::owner::Owner;

#[test]
fn a_plugin_lists_its_profile_or_only_the_model_facing_tools() {
    let owner = Owner::new();
    let flat = owner.json(&["export", "ElizaOS", "--profile", "trader"])["tools"].to_string();
    assert_has!(flat, "commit_action", "uniswap_execute_swap");
    assert!(!flat.contains("vault_deposit"));

    // Models refuse as many tools as the default profile has.
    for flags in [&["--compact", "--profile", "trader"][..], &[]] {
        let compact = owner.json(&[&["export", "eliza"], flags].concat());
        assert_eq!(compact["tools"].as_array().unwrap().len(), model_tools().len());
    }
    let types = fs::read_to_string(owner.home().join("bardo-tools-eliza/src/tools.ts")).unwrap();
    assert_has!(types, r#""vault_deposit": {"#);

    let beside_its_own = owner.json(&["export", "openclaw", "--flat"])["tools"].to_string();
    assert_has!(beside_its_own, "query_grimoire", "memory_store_episode");
    assert!(!beside_its_own.contains("memory_search"));
}

#[test]
fn it_replaces_only_what_it_wrote() {
    let owner = Owner::new();
    let read = |name: &str| fs::read_to_string(owner.home().join(name)).unwrap();
    assert_has!(owner.error(&["export", "goat", "--out", "."]), "is not empty");
    assert_has!(owner.error(&["export", "goat", "--out", "golem.toml"]), "EXECUTION_FILE_FAILED");
    assert_has!(owner.error(&["export", "goat", "--profile", "trade"]), "Did you mean `trader`?");
    assert_eq!(fs::read_dir(owner.home()).unwrap().count(), 1);

    owner.json(&["export", "goat", "--out", "a/b", "--profile", "data"]);
    fs::write(owner.home().join("a/b/notes"), "mine").unwrap();
    owner.json(&["export", "goat", "--out", "a/b", "--profile", "trader"]);
    assert_has!(owner.error(&["export", "eliza", "--out", "a/b"]), "no earlier export for eliza");

    fs::write(owner.home().join("a/b/tsconfig.json"), "mine too").unwrap();
    let refusal = owner.error(&["export", "goat", "--out", "a/b", "--profile", "vault"]);
    assert_has!(refusal, "tsconfig.json has changed");
    assert_eq!([read("a/b/notes"), read("a/b/tsconfig.json")], ["mine", "mine too"]);
    assert_has!(read("a/b/src/tools.ts"), r#"PROFILE: string = "trader""#);
}
