//! `tools` and `profiles`.

use bardo_tools::{PROFILES, ProfileRegistry, Value, json};
use bardo_tools_testkit::assert_has;

use crate::owner::{Owner, Ran};

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

fn tools_of(profile: &str) -> Vec<&'static str> {
    ProfileRegistry.load_profile(profile).unwrap().iter().map(|tool| tool.name).collect()
}

#[test]
fn the_list_has_the_published_fields_of_every_loaded_tool() {
    let list = Owner::new().json(&["tools", "list"]);
    assert_eq!(names(&list), tools_of("active"));
    for tool in list.as_array().unwrap() {
        assert!([json!(false), json!(true), json!("local")].contains(&tool["write"]));
        assert!(tool["category"].is_string() && tool["description"].is_string());
        assert!(tool["input_schema"]["type"] == "object" && tool["output_schema"].is_object());
    }
}

#[test]
fn the_flag_outranks_the_environment_which_outranks_the_file() {
    let owner = Owner::with_config("[tools]\nprofile = \"unreal\"");
    let list = |variable, flag: &[&str]| {
        let mut command = owner.command(&[&["tools", "list", "--json"], flag].concat());
        Ran::of(command.env("BARDO_PROFILE", variable)).stdout.parse::<Value>().unwrap()
    };
    assert_eq!(list("", &[])["error"]["code"], "CONFIG_UNKNOWN_PROFILE");
    assert_eq!(names(&list("minimal", &[])), tools_of("minimal"));
    assert_eq!(names(&list("unreal", &["--profile", "Trader, vault"])), tools_of("trader,vault"));
}

#[test]
fn a_disabled_tool_is_not_listed_or_called_but_can_be_shown() {
    let owner = Owner::with_config("[tools]\ndisable = [\"data_get_balance\"]");
    assert!(!owner.text(&["tools", "list"]).contains("data_get_balance "));
    assert_has!(owner.error(&["call", "data_get_balance"]), "CONFIG_TOOL_NOT_IN_PROFILE");
    assert_eq!(owner.json(&["tools", "show", "data_get_balance"])["category"], "data");
    let page = owner.text(&["tools", "show", "data_get_balance"]);
    assert_has!(page, "(data, read)", "account", "optional", "The amount held.", "minimal");
}

#[test]
fn profiles_name_their_tools() {
    let owner = Owner::new();
    let profiles = owner.json(&["profiles"]);
    assert_eq!(names(&profiles), PROFILES.iter().map(|p| p.name).collect::<Vec<_>>());
    for profile in profiles.as_array().unwrap() {
        assert_eq!(profile["tools"], json!(tools_of(profile["name"].as_str().unwrap())));
    }
    assert_has!(owner.text(&["profiles"]), "PROFILE", "data, trading, safety, streaming");
}
