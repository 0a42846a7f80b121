//! A wallet that holds less than the default limits let a write move.

use bardo_tools_core::prelude::*;

use crate::Devnet;

/// The key of an account that the devnet gives nothing.
pub const SMALL_WALLET_KEY: &str =
    "0x1111111111111111111111111111111111111111111111111111111111111111";

/// Gives `wallet` 1 ETH and 100 USDC.
pub async fn fund_small_wallet(devnet: &Devnet, wallet: Address) {
    for (token, raw) in [(Token::NATIVE, 10_u64.pow(18)), (devnet.token("USDC"), 100_000_000)] {
        devnet.admin().fund(token, &[wallet], U256::from(raw)).await.expect("it is funded");
    }
}
