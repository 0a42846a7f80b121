//! Quote, simulate and swap on each kind of route, through whichever interface a test supplies.

use bardo_tools_core::prelude::*;
use serde_json::{Value, json};

use crate::{Devnet, raw};

/// A swap that must take one kind of route.
#[derive(Clone, Copy, Debug)]
pub struct SwapCase {
    /// The amount, the token sold and the token bought.
    trade: [&'static str; 3],
    /// The one version of Uniswap that its settings know, if not all.
    only: Option<&'static str>,
    splits: bool,
}

/// One on each version, the native coin each way, and a split. They can follow each other on a chain.
pub const SWAP_CASES: [SwapCase; 6] = [
    SwapCase { trade: ["250", "USDC", "WETH"], only: Some("v2"), splits: false },
    SwapCase { trade: ["250", "USDT", "WBTC"], only: Some("v3"), splits: false },
    SwapCase { trade: ["0.1", "WETH", "DAI"], only: Some("v4"), splits: false },
    SwapCase { trade: ["0.5", "ETH", "USDC"], only: None, splits: false },
    SwapCase { trade: ["900", "DAI", "ETH"], only: None, splits: false },
    SwapCase { trade: ["30", "WETH", "USDC"], only: None, splits: true },
];

impl SwapCase {
    /// The `golem.toml` to run it with.
    pub fn config(&self, devnet: &Devnet) -> String {
        let mut config: toml::Table = devnet.config_toml(devnet.rpc_url()).parse().expect("TOML");
        let contracts = config["chains"]["devnet"]["contracts"].as_table_mut().expect("a table");
        if let Some(version) = self.only {
            contracts.retain(|name, _| !name.starts_with('v') || name.starts_with(version));
        }
        let limits = "[safety]\nmax_value_per_tx = 100000\nmax_loss_per_day = 2000";
        let limits = if self.splits { limits } else { "" };
        format!("{config}\n[tools]\ncommit_wait_seconds = 120\n{limits}")
    }

    /// Asserts that the quote, the preview, its simulation, the result and the chain all agree.
    /// `call` gives the result of a tool that must succeed.
    pub async fn run(&self, devnet: &Devnet, call: impl AsyncFn(&str, Value) -> Value) {
        let [amount, sold, bought] = self.trade;
        let swap = json!({ "token_in": sold, "token_out": bought, "amount": amount });
        let quote = call("uniswap_get_quote", swap.clone()).await;
        let paths = quote["route"].as_array().expect("a route");
        let mut hops = paths.iter().flat_map(|path| path["hops"].as_array().expect("hops"));
        assert!(self.only.is_none_or(|only| hops.all(|hop| hop["version"] == only)), "{quote:#}");
        assert!(!self.splits || paths.len() > 1, "{quote:#}");

        let request = json!({ "tool": "uniswap_execute_swap", "arguments": swap });
        let preview = call("preview_action", request).await;
        let wallet = devnet.account(0).address;
        let transactions = json!({ "transactions": preview["transactions"], "account": wallet });
        let simulation = call("safety_simulate_transaction", transactions).await;
        assert_eq!(simulation["success"], true, "{simulation:#}");

        let token = if bought == "ETH" { Token::NATIVE } else { devnet.token(bought) };
        let balance = async || devnet.admin().balance(token, wallet).await.expect("a balance");
        let before = balance().await;
        let result = call("commit_action", json!({ "action_id": preview["action_id"] })).await;
        assert_eq!(result["status"], "confirmed", "{result:#}");

        // Under a delegation the session key pays for gas.
        let pays = preview["transactions"][0]["from"] == wallet.to_string();
        let fee = if bought == "ETH" && pays { raw(&result["actual"]["fee"]) } else { U256::ZERO };
        let received = balance().await + fee - before;
        assert_eq!(received, raw(&quote["amount_out"]), "{self:?}");
        for tally in [&preview, &simulation, &result["actual"]] {
            let changes = tally["balance_changes"].as_array().expect("changes");
            let change = changes.iter().find(|change| change["symbol"] == bought);
            assert_eq!(change.map(|change| raw(&change["amount"])), Some(received), "{tally:#}");
        }
    }
}
