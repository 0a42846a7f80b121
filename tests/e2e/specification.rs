//! The specification's Rust snippets, as written.

use std::env;

use bardo_tools::{
    ALL_TOOL_DEFS, CustodyConfig, ProfileRegistry, Result, SafetyConfig, ToolConfig, ToolDef,
    ToolRegistry, health_check, json, resolve_profile_categories,
};
use bardo_tools_testkit::{assert_has, devnet, isolated};

const IN_CHILD: &str = "SPECIFICATION_TEST_IN_CHILD";

/// `from_config` reads the process's environment, so the snippets run in a process of their own.
#[tokio::test]
async fn the_registry_and_health_snippets_work() {
    if env::var_os(IN_CHILD).is_some() {
        return registry_and_health_snippets().await.unwrap();
    }
    let (devnet, home) = (devnet().await, tempfile::tempdir().unwrap());
    let child = isolated(env::current_exe().unwrap(), home.path())
        .args(["--exact", "specification::the_registry_and_health_snippets_work"])
        .env("BARDO_CONFIG", devnet.config_path())
        .env(IN_CHILD, "1")
        .output();
    assert_has!(String::from_utf8_lossy(&child.unwrap().stdout), "ok. 1 passed");
}

async fn registry_and_health_snippets() -> Result<()> {
    let safety_config = SafetyConfig::default();
    let params = json!({ "token_in": "WETH", "token_out": "USDC", "amount": "1" });

    let registry = ToolRegistry::from_config(ToolConfig {
        profile: "active",
        custody: CustodyConfig::Embedded { privy_app_id: "...".into() },
        safety: safety_config,
    })?;
    let result = registry.call("uniswap_get_quote", params).await?;

    let usdc: f64 = result["amount_out"]["value"].as_str().unwrap().parse().unwrap();
    assert!((2_950.0..3_000.0).contains(&usdc), "{result}");

    let (custody, safety) = Default::default();
    let config = ToolConfig { profile: "active", custody, safety };
    let status = health_check(&config).await;

    assert_eq!(
        (status.healthy, status.wallet, status.tools),
        (true, "connected", registry.tools().len())
    );
    assert_eq!(status.chains[0].name, "devnet");
    let misspelt = health_check(&ToolConfig { profile: "activ", ..config }).await;
    assert!(!misspelt.healthy && misspelt.error.is_some());
    Ok(())
}

#[test]
fn the_profile_snippets_work() -> Result<()> {
    let profile = "trader,vault";

    let allowed = resolve_profile_categories(profile)?;
    let tools: Vec<&ToolDef> =
        ALL_TOOL_DEFS.iter().filter(|t| allowed.contains(&t.category)).collect();

    let profiles = ProfileRegistry::new();
    assert_eq!(profiles.load_composite(&["trader", "vault"])?.len(), tools.len());
    assert!(profiles.load_profile("trader")?.iter().any(|tool| tool.name == "uniswap_get_quote"));

    assert_has!(resolve_profile_categories("tradr").unwrap_err(), "Did you mean `trader`?");
    assert!(profiles.load_profile("").is_err() && profiles.load_composite(&["lp", "x"]).is_err());
    Ok(())
}
