//! A vault round trip: check, deposit, look, and take it all out again.
//!
//! It moves 100 USDC of the configured wallet. Start `golem-tools devnet`, export the `BARDO_CONFIG`
//! that it prints, and `cargo run -p golem --bin vault-round-trip -- usdc_vault`.

use bardo_tools::{Code, Result, ToolConfig, ToolRegistry, Value, json};

#[tokio::main]
async fn main() -> Result<()> {
    let vault = std::env::args().nth(1);
    let vault = vault.ok_or_else(|| Code::INVALID_ARGUMENT.error("Name a vault of USDC."))?;
    let registry = ToolRegistry::from_config(ToolConfig {
        profile: "vault",
        custody: Default::default(),
        safety: Default::default(),
    })?;

    let deposit = json!({ "vault": vault, "amount": "100" });
    let check = registry.call("vault_check_safety", deposit.clone()).await?;
    if check["findings"] != json!([]) {
        println!("Not depositing: {}", check["findings"]);
        return Ok(());
    }
    write(&registry, "vault_deposit", deposit).await?;

    let position = registry.call("vault_get_position", json!({ "vault": vault })).await?;
    println!("{} shares, worth {} USD", position["shares"]["value"], position["value_usd"]);

    write(&registry, "vault_redeem", json!({ "vault": vault, "shares": "max" })).await
}

/// Previews a write, where an agent would read what it changes, and commits it.
async fn write(registry: &ToolRegistry, tool: &str, arguments: Value) -> Result<()> {
    let request = json!({ "tool": tool, "arguments": arguments });
    let preview = registry.call("preview_action", request).await?;
    let result =
        registry.call("commit_action", json!({ "action_id": preview["action_id"] })).await?;
    println!("{}: {}", result["status"], result["summary"]);
    Ok(())
}
