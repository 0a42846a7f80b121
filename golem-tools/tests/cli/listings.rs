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

#[test]
fn a_composition_is_shown_and_two_profiles_are_compared() {
    let owner = Owner::with_config("[tools]\nprofile = 'Trader, conservative'");
    let shown = owner.json(&["profiles", "show"]);
    assert_eq!(shown["tools"], json!(tools_of("conservative,trader")));
    assert_eq!(shown["limits"]["max_writes_per_hour"], "10");
    assert_has!(owner.text(&["profiles", "show", "vault"]), "vault_deposit", "data, vault, safety");

    let diff = owner.json(&["profiles", "diff", "trader", "vault"]);
    assert_has!(diff["added"], "vault_deposit");
    assert_has!(diff["removed"], "uniswap_execute_swap");
    assert!(!diff.to_string().contains("data_get_balance") && diff["limits"] == json!({}));
    let page = owner.text(&["profiles", "diff", "active", "conservative"]);
    assert_has!(page, "takes away", "`max_writes_per_hour` goes from 20 to 10");
    assert_has!(owner.text(&["profiles", "diff", "active", "full"]), "the same tools");
    assert_has!(owner.error(&["profiles", "diff", "lp", "tradr"]), "Did you mean `trader`?");
}

#[test]
fn bash_completes_commands_and_tools() {
    let owner = Owner::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = owner.text(&["completions", shell]);
        assert!(script.contains("rotate") && !script.contains("\\u00"), "{shell}");
    }
    let ask = r#"
        complete=$(complete -p golem-tools | sed 's/.*-F \([^ ]*\).*/\1/')
        COMP_WORDS=(golem-tools doc) COMP_CWORD=1
        $complete golem-tools doc golem-tools && echo "${COMPREPLY[@]}"
        COMP_WORDS=(golem-tools call uniswap_execute_s) COMP_CWORD=2
        $complete golem-tools uniswap_execute_s call && echo "${COMPREPLY[@]}"
    "#;
    let script = owner.text(&["completions", "Bash"]) + ask;
    owner.write("script", &script);
    let ran = Ran::of(std::process::Command::new("bash").arg(owner.home().join("script")));
    assert_eq!(ran.stdout, "doctor\nuniswap_execute_swap\n", "{}", ran.stderr);
}
