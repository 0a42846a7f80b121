//! A running devnet.

use std::path::Path;

use alloy_primitives::{Address, U64};

use crate::anvil::Anvil;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::state::State;
use crate::{Account, Admin, Info, Options, Pool, PoolKind, config};

/// The base fee of a start's first block: 1 gwei.
const BASE_FEE: u64 = 1_000_000_000;

/// A local chain of its own. It stops when this is dropped, or when the process dies.
///
/// The look-ups are meant for names written in code: they panic on an unknown one, and list the
/// valid ones. [`info`](Self::info) has the same as maps.
#[derive(Debug)]
pub struct Devnet {
    anvil: Anvil,
    admin: Admin,
}

impl Devnet {
    /// Starts a chain from the cached state, building that first if the cache lacks it.
    pub async fn start(options: Options) -> Result<Self> {
        let cache = Cache::open(&options)?;
        let state = State::with(&options.protocols, &cache).await?;
        let (anvil, admin) = state.launch(&cache, options.port).await?;

        // The set-up's many near-empty blocks have worn the base fee down to nothing.
        admin.command("anvil_setNextBlockBaseFeePerGas", [U64::from(BASE_FEE)]).await?;
        let prices = admin.info.listings.iter().map(|(symbol, token)| (&**symbol, token.usd));
        admin.set_feed_prices(&prices.collect::<Vec<_>>()).await?;
        config::write(&admin.info)?;
        Ok(Self { anvil, admin })
    }

    /// The node's HTTP endpoint, on loopback.
    pub fn rpc_url(&self) -> &str {
        &self.info().rpc_url
    }

    /// A `golem.toml` for this chain alone, with account 0 as the wallet. It goes with the devnet.
    pub fn config_path(&self) -> &Path {
        &self.info().config
    }

    /// The text of that `golem.toml` for another endpoint, such as a proxy in front of this one.
    pub fn config_toml(&self, rpc_url: &str) -> String {
        config::render(self.info(), rpc_url)
    }

    /// Every account and address.
    pub fn info(&self) -> &Info {
        &self.admin.info
    }

    /// A client that can read and change anything on the chain.
    pub fn admin(&self) -> &Admin {
        &self.admin
    }

    /// Resolves if anvil dies, with what it last printed.
    pub async fn exited(&self) -> Error {
        self.anvil.exited().await
    }

    /// One of the ten accounts.
    #[track_caller]
    pub fn account(&self, index: usize) -> Account {
        self.info().accounts[index]
    }

    /// A listed token: `WETH`, `USDC`, `USDT`, `DAI`, `WBTC`, or one that a protocol adds.
    #[track_caller]
    pub fn token(&self, symbol: &str) -> Address {
        self.info().token(symbol)
    }

    /// An unlisted token: `BYTES32`, `NO_DECIMALS`, `TAXED`, `HONEYPOT`, `RETURNS_FALSE`,
    /// `FAKE_USDC`, `INJECTION` or `UNLISTED`.
    #[track_caller]
    pub fn odd_token(&self, quirk: &str) -> Address {
        self.info().odd_token(quirk)
    }

    /// A contract, by its name in the config, such as `v3_quoter`.
    #[track_caller]
    pub fn contract(&self, name: &str) -> Address {
        self.info().contract(name)
    }

    /// The USD price feed of a listed token.
    #[track_caller]
    pub fn feed(&self, symbol: &str) -> Address {
        self.info().feed(symbol)
    }

    /// The v3 pool of two listed tokens with this fee.
    #[track_caller]
    pub fn v3_pool(&self, a: &str, b: &str, fee: u32) -> &Pool {
        let mut pools = self.pools_of(self.token(a), self.token(b));
        match pools.find(|pool| pool.fee == fee && matches!(pool.kind, PoolKind::V3 { .. })) {
            Some(pool) => pool,
            None => panic!("the devnet has no v3 pool of {a} and {b} with fee {fee}"),
        }
    }

    /// The pools of two tokens that the chain started with.
    pub fn pools_of(&self, a: Address, b: Address) -> impl Iterator<Item = &Pool> {
        self.info().pools.iter().filter(move |pool| pool.holds(a) && pool.holds(b))
    }
}
