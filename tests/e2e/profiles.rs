//! Which tools a registry loads, and who may call them.

use std::collections::BTreeSet;

use bardo_tools::prelude::*;
use bardo_tools::{
    Caller, Category, PROFILES, Profile, Rights, Value, json, resolve_profile_categories,
};
use bardo_tools_testkit::assert_has;

use crate::support::Golem;

/// Stands for a risky write.
#[tool(category = Lending, write = true, risk = Leverage)]
async fn fixture_borrow(_ctx: &ToolContext) -> Result<Plan> {
    Err(Code::INTERNAL.error("It is only ever listed."))
}

/// Stands for an ordinary write.
#[tool(category = Safety, write = true)]
async fn fixture_revoke(_ctx: &ToolContext) -> Result<Plan> {
    Err(Code::INTERNAL.error("It is only ever listed."))
}

/// Stands for a local change.
#[tool(category = Intelligence, write = local)]
async fn fixture_note(_ctx: &ToolContext) -> Result<bool> {
    Ok(true)
}

/// Stands for a private read.
#[tool(category = Testnet, write = false)]
async fn fixture_peek(_ctx: &ToolContext) -> Result<bool> {
    Ok(true)
}

const FIXTURES: [&str; 4] = ["borrow", "revoke", "note", "peek"];

/// The fixtures that a `[tools]` table loads.
fn loaded(table: &str) -> Vec<&'static str> {
    let golem = Golem::from_toml(&format!("[tools]\n{table}")).unwrap();
    FIXTURES.into_iter().filter(|name| golem.tool(&format!("fixture_{name}")).is_ok()).collect()
}

fn categories(profile: &str) -> BTreeSet<&'static str> {
    resolve_profile_categories(profile).unwrap().into_iter().map(Category::name).collect()
}

#[test]
fn each_profile_has_its_published_categories() {
    let production = "trading lp vault safety intelligence memory identity wallet streaming \
                      lending staking restaking yield derivatives";
    let table = [
        ("minimal", ""),
        ("data", "streaming"),
        ("observatory", "streaming intelligence"),
        ("evaluation", "safety intelligence"),
        ("intelligence", "intelligence"),
        ("learning", "intelligence memory"),
        ("identity", "identity safety"),
        ("trader", "trading safety streaming"),
        ("lp", "trading lp safety streaming"),
        ("vault", "vault safety"),
        ("vault-curator", "vault lp trading safety intelligence streaming"),
        ("conservative", production),
        ("active", production),
        ("full", production),
        ("development", &format!("{production} testnet bootstrap")),
    ];
    assert_eq!((PROFILES.len(), Category::ALL.len()), (table.len(), 17));
    for (profile, besides_data) in table {
        let expected: BTreeSet<_> = besides_data.split_whitespace().chain(["data"]).collect();
        assert_eq!(categories(profile), expected, "{profile}");
        let golem = Golem::from_toml(&format!("tools.profile = {profile:?}")).unwrap();
        assert!(golem.tools().all(|tool| expected.contains(tool.category.name())), "{profile}");
        assert!(golem.tools().is_sorted_by_key(|tool| tool.name));
    }
}

#[test]
fn some_profiles_leave_out_writes() {
    assert_eq!(loaded(""), ["borrow", "revoke", "note"]);
    assert_eq!(loaded("profile = 'development'"), FIXTURES);
    assert_eq!(loaded("profile = 'conservative'"), ["revoke", "note"]);
    assert!(loaded("profile = 'observatory,evaluation'").is_empty());

    let conservative = Profile::named("conservative").unwrap();
    assert_eq!(
        (conservative.max_writes_per_hour, conservative.min_range_ticks),
        (Some(10), Some(50))
    );
}

#[test]
fn profiles_compose_by_their_tools() {
    assert_eq!(categories(" Trader , VAULT, "), &categories("trader") | &categories("vault"));
    // The other part's writes do not spread to the observatory's categories.
    assert_eq!(loaded("profile = 'observatory,trader'"), ["revoke"]);
}

#[test]
fn disable_outranks_enable_which_outranks_the_profile() {
    let table = "profile = 'observatory'\nenable = ['fixture_borrow', ' Fixture_Peek']";
    assert_eq!(loaded(table), ["borrow", "peek"]);
    assert_eq!(loaded(&format!("{table}\ndisable = ['FIXTURE_BORROW']")), ["peek"]);
}

#[tokio::test]
async fn a_call_tells_an_unknown_tool_from_one_outside_the_profile() {
    let golem = Golem::from_toml("").unwrap();
    let refusal = async |name| golem.call(name, Value::Null).await.unwrap_err();
    assert_has!(refusal("fixture_peek").await, "CONFIG_TOOL_NOT_IN_PROFILE", "`active`");
    for (front, tool) in [("query_state", "fixture_peek"), ("preview_action", "testnet_snapshot")] {
        let error = golem.call(front, json!({ "tool": tool, "arguments": {} })).await.unwrap_err();
        assert_has!(error, "CONFIG_TOOL_NOT_IN_PROFILE", tool);
    }
    assert_has!(refusal("fixture_not").await, "VALIDATION_UNKNOWN_TOOL", "`fixture_note`");
    assert_eq!(golem.call(" Fixture_Note ", json!({})).await.unwrap(), true);
}

#[test]
fn rights_decide_who_may_call() {
    let golem = Golem::from_toml("tools.profile = 'development'").unwrap();
    let scopes = ["safety:write", "Intelligence:read"].map(|scope| scope.parse().unwrap());
    for (rights, expected) in [
        (Rights::Public, &[][..]),
        (Rights::Read, &["peek"]),
        (Rights::Feedback, &["peek"]),
        (Rights::Scopes(scopes.into()), &["revoke"]),
        (Rights::Write, &FIXTURES),
    ] {
        let caller = Caller::remote("someone", rights);
        let may_call =
            |name: &&str| caller.may_call(golem.tool(&format!("fixture_{name}")).unwrap()).is_ok();
        assert_eq!(
            FIXTURES.into_iter().filter(may_call).collect::<Vec<_>>(),
            expected,
            "{caller:?}"
        );
    }
}
