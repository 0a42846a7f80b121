//! The three kinds of custody.

mod delegation;
mod keystore;
mod privy;
mod privy_mock;
mod settings;
mod signer;

use bardo_tools::{Settings, Value, json};
use bardo_tools_testkit::SWAP_CASES;
use parking_lot::Mutex;

use crate::support::World;

const SWAP: &str = "uniswap_execute_swap";

fn sell_usdc(amount: &str) -> Value {
    json!({ "token_in": "USDC", "token_out": "WETH", "amount": amount })
}

/// Quotes, simulates and commits a swap over each kind of route, and returns the results.
async fn swap_over_every_route(world: &World) -> Vec<Value> {
    let results = Mutex::new(Vec::new());
    for case in SWAP_CASES {
        let golem = world.another(|settings| {
            let for_route = Settings::from_toml(&case.config(&world.devnet)).unwrap();
            (settings.chains, settings.safety) = (for_route.chains, for_route.safety);
        });
        let call = async |tool: &str, arguments| {
            let result = golem.call(tool, arguments).await.unwrap();
            results.lock().extend((tool == "commit_action").then(|| result.clone()));
            result
        };
        case.run(&world.devnet, call).await;
    }
    results.into_inner()
}
