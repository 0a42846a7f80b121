//! The tools over all positions.

mod alerts;
mod bank;
mod exit;
mod reports;
mod transfers;

use bardo_tools::{Value, json};

use crate::support::World;

/// Opens a position in each version of Uniswap. That of v4 holds the native coin.
async fn provide_liquidity(world: &World) {
    let range = |token, version| {
        json!({
            "token0": token, "token1": "USDC", "fee": 500, "version": version,
            "price_lower": "2800", "price_upper": "3200", "amount1": "20",
        })
    };
    let pair = json!({ "token0": "WETH", "token1": "USDC", "amount1": "20" });
    world.write("uniswap_lp_add_v2_liquidity", pair).await;
    world.write("uniswap_lp_add_liquidity", range("WETH", "v3")).await;
    world.write("uniswap_lp_add_liquidity", range("ETH", "v4")).await;
}

/// The protocols of the wallet's positions, in alphabetical order.
async fn protocols(world: &World) -> Vec<String> {
    // A search of logs has a time limit, and the next goes on from there.
    let mut portfolio = Value::Null;
    for _ in 0..20 {
        portfolio = world.look("data_get_portfolio", json!({})).await;
        if portfolio["coverage"][0]["complete"] == true {
            break;
        }
    }
    assert_eq!(portfolio["coverage"][0]["complete"], true, "{portfolio:#}");
    let positions = portfolio["chains"][0]["positions"].as_array().unwrap();
    let mut names: Vec<_> =
        positions.iter().map(|it| it["protocol"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

/// The item of a list that has this value in a field.
fn item<'a>(list: &'a Value, field: &str, value: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|item| item[field] == value);
    found.unwrap_or_else(|| panic!("no {value} in {list:#}"))
}
