//! A small Golem: it builds a registry, checks its health and asks for a quote.
//!
//! Start `golem-tools devnet`, export the `BARDO_CONFIG` that it prints, and `cargo run -p golem`.

use bardo_tools::{CustodyConfig, Result, SafetyConfig, ToolConfig, ToolRegistry, json};

#[tokio::main]
async fn main() -> Result<()> {
    let safety_config = SafetyConfig::default();
    let registry = ToolRegistry::from_config(ToolConfig {
        profile: "active",
        // Reads need no wallet, so this runs before there is a Privy app.
        custody: CustodyConfig::Embedded { privy_app_id: "...".into() },
        safety: safety_config,
    })?;

    let status = registry.health().await;
    println!("{} tools loaded; healthy: {}", status.tools, status.healthy);

    let params = json!({ "token_in": "WETH", "token_out": "USDC", "amount": "1" });
    let result = registry.call("uniswap_get_quote", params).await?;
    println!("1 WETH buys {} USDC", result["amount_out"]["value"].as_str().unwrap_or_default());
    Ok(())
}
