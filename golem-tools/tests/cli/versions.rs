//! `catalog diff`.

use bardo_tools::{Value, json};
use bardo_tools_testkit::assert_has;

use crate::owner::Owner;

const TODAY: &str = "2030-01-01";

/// Compares two catalogs that have these entries, besides one that never changes.
fn diff(owner: &Owner, old: &[&Value], new: &[&Value], more: &[&str]) -> (i32, Value) {
    let other = json!({ "name": "other", "input_schema": {}, "output_schema": {} });
    for (file, tools) in [("old", old), ("new", new)] {
        owner.write(file, &json!({ "tools": ([tools, &[&other]].concat()) }).to_string());
    }
    owner.verdict(&[&["catalog", "diff", "old", "new", "--on", TODAY], more].concat())
}

#[test]
fn the_generated_files_are_no_change_and_what_is_not_a_catalog_is_refused() {
    let owner = Owner::new();
    owner.json(&["catalog", "generate"]);
    let same = owner.json(&["catalog", "diff", "catalog/generated", "--at-most", "patch"]);
    assert_eq!(same, json!({ "level": "patch", "changes": [], "violations": [] }));

    owner.write("list", &owner.json(&["tools", "list", "--profile", "minimal"]).to_string());
    assert_has!(
        owner.text(&["catalog", "diff", "list"]),
        "minor  vault_deposit",
        "a minor version"
    );
    for text in ["[]", "{}", "[{\"name\": \"a\"}]", "not JSON"] {
        owner.write("list", text);
        assert_has!(owner.error(&["catalog", "diff", "list"]), "VALIDATION_INVALID_ARGUMENT");
    }
}

#[test]
fn each_change_to_a_real_tool_has_its_level() {
    let owner = Owner::new();
    let old = owner.json(&["tools", "show", "uniswap_execute_swap"]);
    for (level, place, key, value) in [
        ("patch", "", "description", json!("Swap.")),
        ("patch", "/input_schema/properties/amount", "description", json!("How much.")),
        ("minor", "/input_schema/properties", "memo", json!({ "type": "string" })),
        ("minor", "/output_schema/properties/actual/properties", "tip", json!({})),
        ("major", "/input_schema", "required", json!(["chain"])),
        ("major", "/input_schema/properties/slippage_bps", "default", json!(75)),
        ("major", "/output_schema/properties/tx_hashes", "items", json!({ "type": "integer" })),
        ("major", "", "category", json!("lp")),
        ("major", "", "risk", json!("leverage")),
    ] {
        let mut new = old.clone();
        new.pointer_mut(place).unwrap()[key] = value;
        let (code, result) = diff(&owner, &[&old], &[&new], &["--at-most", "Minor"]);
        assert_eq!(
            (code, &result["level"]),
            (i32::from(level == "major"), &json!(level)),
            "{result}"
        );
    }
}

#[test]
fn a_removal_takes_ninety_days_of_notice() {
    let owner = Owner::new();
    let tool = |sunset: Option<&str>| {
        let mut tool = json!({ "name": "it", "input_schema": {}, "output_schema": {} });
        tool["deprecated"] = json!(sunset.map(|day| json!({ "sunset": day, "note": "" })));
        tool
    };
    let [live, today, tomorrow, in_89_days, in_90_days] =
        [None, Some(TODAY), Some("2030-01-02"), Some("2030-03-31"), Some("2030-04-01")].map(tool);
    for (old, new, violation) in [
        (&live, None, Some("without 90 days")),
        (&live, Some(&in_89_days), Some("2030-04-01 or later")),
        (&live, Some(&in_90_days), None),
        (&in_90_days, Some(&tomorrow), Some("2030-04-01 or later")),
        (&today, Some(&tomorrow), None),
        (&tomorrow, None, Some("before its sunset")),
        (&today, None, None),
    ] {
        let (code, result) = diff(&owner, &[old], new.as_slice(), &[]);
        assert_eq!(code, i32::from(violation.is_some()), "{old} to {new:?}: {result}");
        assert_has!(result["violations"], violation.unwrap_or("[]"));
        assert_eq!(result["level"], if new.is_some() { "minor" } else { "major" });
    }
}
