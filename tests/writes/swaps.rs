//! Swaps from a plain account.

use bardo_tools::json;
use bardo_tools::prelude::*;

use crate::support::{World, change};

#[tokio::test]
async fn a_swap_gives_what_its_preview_showed_and_leaves_no_allowance() {
    let world = World::start().await;
    let token = |symbol| if symbol == "ETH" { Token::NATIVE } else { world.devnet.token(symbol) };
    // Selling a token takes an approval and the swap; an exact output also revokes what is left.
    for (sold, bought, amount, exact_output, transactions) in [
        ("USDC", "WETH", "25", false, 2),
        ("USDT", "ETH", "2500", false, 2),
        ("ETH", "DAI", "1", false, 1),
        ("USDT", "WBTC", "0.01", true, 3),
        ("ETH", "USDC", "100", true, 1),
    ] {
        let swap = json!({ "token_in": sold, "token_out": bought, "amount": amount, "exact_output": exact_output });
        let preview = world.preview("uniswap_execute_swap", swap).await.unwrap();
        let before = world.balance(token(bought)).await;
        let result = world.commit(&preview).await.unwrap();

        assert_eq!(result["status"], "confirmed", "{result:#}");
        assert_eq!(result["tx_hashes"].as_array().unwrap().len(), transactions, "{result:#}");
        assert_eq!(preview["transactions"].as_array().unwrap().len(), transactions);
        assert_eq!(result["actual"]["verified"], true);
        for symbol in [sold, bought] {
            assert_eq!(change(&result["actual"], token(symbol)), change(&preview, token(symbol)));
        }
        let fee: U256 = result["actual"]["fee"]["raw"].as_str().unwrap().parse().unwrap();
        let received = world.balance(token(bought)).await
            + if bought == "ETH" { fee } else { U256::ZERO }
            - before;
        assert_eq!(received.to_string(), preview["details"]["amount_out"]["raw"]);
        if sold != "ETH" {
            assert_eq!(
                world.allowance(token(sold), world.devnet.contract("permit2")).await,
                U256::ZERO
            );
        }
    }
}
