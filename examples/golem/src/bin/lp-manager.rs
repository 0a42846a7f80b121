//! The `lp-manager` flow: analyse a pool, open a position, earn fees, collect them, rebalance, close.
//!
//! Start `golem-tools devnet`, export the `BARDO_CONFIG` that it prints, and
//! `cargo run -p golem --bin lp-manager`. Every call names the devnet, so no real funds can move.

use bardo_tools::prelude::*;
use bardo_tools::{CustodyConfig, SafetyConfig, ToolConfig, ToolRegistry, Value, json};

const NOT_CONFIRMED: Code = Code::new("EXECUTION_NOT_CONFIRMED");

#[tokio::main]
async fn main() -> Result<()> {
    let (custody, safety) = (CustodyConfig::default(), SafetyConfig::default());
    let golem = Golem(ToolRegistry::from_config(ToolConfig { profile: "lp", custody, safety })?);
    let pool = json!({ "token0": "WETH", "token1": "USDC", "fee": 100 });

    let outlook = json!({ "from_block": 0, "volatility_percent": 60, "horizon_hours": 24 });
    let advice = golem.call("uniswap_lp_optimize_range", [&pool, &outlook]).await?;
    let range = &advice["recommended"];
    println!("WETH is at {} USDC", advice["price"]);

    let deposit = json!({
        "price_lower": range["price_lower"], "price_upper": range["price_upper"], "amount0": "0.5",
    });
    golem.write("uniswap_lp_add_liquidity", [&pool, &deposit]).await?;
    let position = golem.newest_position().await?;

    // Nobody else trades on the devnet. These swaps take the cheapest pool, which is this one.
    for (sold, bought, amount) in [("WETH", "USDC", "0.03"), ("USDC", "WETH", "90")] {
        let swap = json!({ "token_in": sold, "token_out": bought, "amount": amount });
        golem.write("uniswap_execute_swap", [&swap]).await?;
    }
    golem.write("uniswap_lp_collect_fees", [&position]).await?;

    let narrower = json!({ "token0": "WETH", "price_lower": "2950", "price_upper": "3100" });
    golem.write("uniswap_lp_rebalance_position", [&position, &narrower]).await?;
    golem.write("uniswap_lp_close_position", [&golem.newest_position().await?]).await?;

    let pnl = golem.call("uniswap_lp_get_position_pnl", [&position]).await?;
    for (token, amount) in [("token0", "amount0"), ("token1", "amount1")] {
        println!("Earned {} {}", pnl["fees"][amount]["value"], pnl[token]["symbol"]);
    }
    Ok(())
}

struct Golem(ToolRegistry);

impl Golem {
    /// Calls a tool with the arguments of all of `parts`.
    async fn call<const N: usize>(&self, tool: &str, parts: [&Value; N]) -> Result<Value> {
        let mut arguments = json!({ "chain": "devnet" });
        for (name, value) in parts.into_iter().filter_map(Value::as_object).flatten() {
            arguments[name] = value.clone();
        }
        self.0.call(tool, arguments).await
    }

    async fn write<const N: usize>(&self, tool: &str, parts: [&Value; N]) -> Result<()> {
        let result = self.call(tool, parts).await?;
        println!("{}: {}", result["status"], result["summary"]);
        match result["status"].as_str() {
            Some("confirmed") => Ok(()),
            _ => Err(NOT_CONFIRMED.error(format!("Follow action {}.", result["action_id"]))),
        }
    }

    /// The arguments that name the wallet's last v3 position.
    async fn newest_position(&self) -> Result<Value> {
        let owned = self.call("data_get_positions_by_owner", []).await?;
        let positions = owned["positions"].as_array().into_iter().flatten();
        let ids = positions.filter(|of| of["version"] == "v3").map(|of| of["position_id"].as_u64());
        Ok(json!({ "position_id": ids.max(), "version": "v3" }))
    }
}
