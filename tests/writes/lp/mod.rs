//! The liquidity tools, against Uniswap's own position managers.

mod analysis;
mod guards;
mod positions;
mod reshaping;
mod revenue;

use bardo_tools::prelude::*;
use bardo_tools::{Value, json};
use bardo_tools_devnet::{Pool, PoolKind};

use crate::support::{World, change};

const ADD: &str = "uniswap_lp_add_liquidity";
const CLOSE: &str = "uniswap_lp_close_position";
const COLLECT: &str = "uniswap_lp_collect_fees";

/// A pool with a fee of 0.05%, as a caller names it.
#[derive(Clone, Copy, Debug)]
struct Venue {
    version: &'static str,
    ether: &'static str,
}

const V3: Venue = Venue { version: "v3", ether: "WETH" };
const V4: Venue = Venue { version: "v4", ether: "WETH" };
const V4_NATIVE: Venue = Venue { version: "v4", ether: "ETH" };

impl Venue {
    fn pool(self, more: Value) -> Value {
        with(
            &json!({ "token0": self.ether, "token1": "USDC", "fee": 500, "version": self.version }),
            more,
        )
    }

    /// Half an ether and what goes with it, between these prices.
    fn deposit(self, lower: u32, upper: u32) -> Value {
        self.pool(json!({ "price_lower": lower, "price_upper": upper, "amount0": "0.5" }))
    }

    fn tokens(self, world: &World) -> [Address; 2] {
        let ether = if self.ether == "ETH" { Token::NATIVE } else { world.devnet.token("WETH") };
        [ether, world.devnet.token("USDC")]
    }

    /// With the form of the coin that the pool holds.
    fn held(self) -> Self {
        if self.version == "v3" { V3 } else { self }
    }

    fn on_devnet(self, world: &World) -> Pool {
        let [ether, usdc] = self.held().tokens(world);
        let is_it = |pool: &&Pool| {
            pool.fee == 500 && matches!(pool.kind, PoolKind::V4 { .. }) == (self.version == "v4")
        };
        *world.devnet.pools_of(ether, usdc).find(is_it).unwrap()
    }

    /// Multiplies the pool's own price by each of these thousandths in turn, by real swaps.
    async fn sway(self, world: &World, thousandths: &[u32]) {
        let (admin, pool) = (world.devnet.admin(), self.on_devnet(world));
        for factor in thousandths {
            let now = U256::from(admin.sqrt_price(&pool).await.unwrap());
            let root = (U256::from(*factor) * U256::from(10_u64.pow(15))).root(2);
            admin
                .swap_to_price(&pool, (now * root / U256::from(10_u64.pow(9))).to())
                .await
                .unwrap();
        }
    }

    /// What a tally did to the wallet's ether and USDC.
    fn changes(self, world: &World, tally: &Value) -> [i128; 2] {
        self.tokens(world).map(|token| change(tally, token))
    }
}

impl World {
    /// With room for many writes.
    async fn busy() -> Self {
        Self::with(&[], |_, settings| settings.safety.max_writes_per_hour = Some(1_000)).await
    }

    /// Opens a position, and gives the arguments that name it.
    async fn open(&self, deposit: Value) -> Value {
        let version = deposit["version"].clone();
        minted(&self.write(ADD, deposit).await, version)
    }

    /// A read at the latest block.
    async fn latest(&self, tool: &str, arguments: Value) -> Value {
        self.another(|_| {}).call(tool, arguments).await.unwrap()
    }

    /// A position, with ether as its token0.
    async fn position(&self, id: &Value) -> Value {
        self.latest("data_get_position", with(id, json!({ "token0": "WETH" }))).await
    }
}

/// The arguments that name the NFT which an action's receipts say that it minted.
fn minted(result: &Value, version: impl Into<Value>) -> Value {
    let changes = result["actual"]["other_changes"].as_array().unwrap();
    let what = changes.iter().filter(|change| change["after"] == "1").find_map(|change| {
        change["what"].as_str()?.strip_prefix("the ownership of NFT ")?.split(' ').next()
    });
    json!({ "position_id": what.unwrap().parse::<u64>().unwrap(), "version": version.into() })
}

fn with(arguments: &Value, more: Value) -> Value {
    let mut all = arguments.as_object().unwrap().clone();
    all.extend(more.as_object().unwrap().clone());
    all.into()
}

/// The arguments of `scripted_write` and `scripted_exit`.
fn scripted(plan: &Plan) -> Value {
    json!({ "plan": serde_json::to_string(plan).unwrap() })
}

/// The raw `amount0` and `amount1` of a result.
fn raw(amounts: &Value) -> [i128; 2] {
    ["amount0", "amount1"].map(|side| amounts[side]["raw"].as_str().unwrap().parse().unwrap())
}
