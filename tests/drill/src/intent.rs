//! One write that a caller means to make, once.

use alloy_primitives::U256;
use bardo_tools::{Amount, Value, json};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

/// A token of the devnet, at its feed's price.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Asset {
    pub(crate) symbol: &'static str,
    decimals: u8,
    usd: u32,
}

pub(crate) static ASSETS: [Asset; 5] = [
    Asset { symbol: "ETH", decimals: 18, usd: 3000 },
    Asset { symbol: "WETH", decimals: 18, usd: 3000 },
    Asset { symbol: "USDC", decimals: 6, usd: 1 },
    Asset { symbol: "USDT", decimals: 6, usd: 1 },
    Asset { symbol: "DAI", decimals: 18, usd: 1 },
];

impl Asset {
    pub(crate) fn worth(&self, raw: U256) -> f64 {
        f64::from(raw) * f64::from(self.usd) / 10_f64.powi(self.decimals.into())
    }
}

/// The way in.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Door {
    /// The tool by name, with an idempotency key.
    A2a,
    /// The same, sent twice at once.
    A2aTwice,
    /// A preview, and then a commit.
    A2aPreview,
    Mcp,
    Cli,
}

#[derive(Debug)]
pub(crate) struct Intent {
    pub(crate) serial: u64,
    pub(crate) door: Door,
    pub(crate) sold: &'static Asset,
    /// Its last digits are the serial, so a transaction that spends this is this write's.
    pub(crate) amount: U256,
    deed: Deed,
}

/// What is done with it.
#[derive(Clone, Copy, Debug)]
enum Deed {
    Transfer,
    /// For this token, with this slippage.
    Swap(&'static Asset, u16),
    Wrap,
    DepositInVault,
    SupplyToAave,
}

impl Intent {
    pub(crate) fn new(serial: u64, random: &mut StdRng) -> Self {
        use Door::{A2a, A2aPreview, A2aTwice, Cli, Mcp};

        let doors = [A2a, A2a, A2a, A2aTwice, A2aPreview, A2aPreview, Mcp, Mcp, Cli];
        let [sold, bought] = [(); 2].map(|()| ASSETS.choose(random).expect("there are some"));
        let units =
            10_u128.pow(sold.decimals.into()) * random.random_range(1..20) / u128::from(sold.usd);
        // With no slippage, a swap fails if another gets in between its approval and itself.
        let slippage = if random.random_ratio(1, 5) { 0 } else { 50 };
        let is_pair =
            !sold.symbol.ends_with(bought.symbol) && !bought.symbol.ends_with(sold.symbol);
        let deed = match (random.random_range(0..4), sold.symbol) {
            (0 | 1, _) if is_pair => Deed::Swap(bought, slippage),
            (2, "ETH") => Deed::Wrap,
            (2, "USDC") => Deed::DepositInVault,
            (2, _) => Deed::SupplyToAave,
            _ => Deed::Transfer,
        };
        Self {
            serial,
            door: *doors.choose(random).expect("there are some"),
            sold,
            amount: U256::from(units - units % 1_000_000 + u128::from(serial)),
            deed,
        }
    }

    pub(crate) fn usd(&self) -> f64 {
        self.sold.worth(self.amount)
    }

    pub(crate) fn call(&self, recipient: &str) -> (&'static str, Value) {
        let (token, key) = (self.sold.symbol, format!("drill-{}", self.serial));
        let amount = Amount::new(self.amount, self.sold.decimals).to_string();
        let (tool, mut arguments) = match self.deed {
            Deed::Swap(bought, slippage) => (
                "uniswap_execute_swap",
                json!({ "token_in": token, "token_out": bought.symbol, "slippage_bps": slippage }),
            ),
            Deed::Wrap => ("uniswap_wrap_native", json!({})),
            Deed::DepositInVault => ("vault_deposit", json!({ "vault": "usdc_vault" })),
            Deed::SupplyToAave => ("aave_supply", json!({ "token": token })),
            Deed::Transfer => {
                ("wallet_transfer_token", json!({ "token": token, "recipient": recipient }))
            }
        };
        arguments["amount"] = amount.into();
        if !matches!(self.door, Door::A2aPreview | Door::Mcp) {
            arguments["idempotency_key"] = key.into();
        }
        (tool, arguments)
    }
}
