//! The pools among the listed tokens.
//!
//! No pair's liquidity sits in one pool, and the detours are deep, so a large trade gains from
//! splitting and from a second hop. The direct WBTC/DAI pools are shallow on purpose.

use alloy_primitives::{Address, address};

use super::liquidity::Venue::{self, Hooked, V2, V3, V4};
use super::liquidity::{Asset, Market, STABLE, Shape, VOLATILE};
use super::tokens::{DAI, ETH, Token, USDC, USDT, WBTC, WETH};
use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::Artifacts;

/// v4 reads a hook's rights from its address: 0x40 is `afterSwap`, and 0x04 lets that take a cut.
const SKIM_HOOK: Address = address!("0x4444000000000000000000000000000000000044");

/// Every usable tick within 2,000 of the price is initialised.
const DENSE: Shape = Shape { ranges: 200, step: 10, observations: 1_000 };

/// Each pool's tokens, venue, shape and value in millions of USD.
const POOLS: &[(Token, Token, Venue, Shape, f64)] = &[
    (WETH, USDC, V3(500), DENSE, 6.0),
    (WETH, USDC, V2, VOLATILE, 4.0),
    (WETH, USDC, V3(100), VOLATILE, 0.3),
    (WETH, USDC, V3(3000), VOLATILE, 3.0),
    (WETH, USDC, V3(10000), VOLATILE, 0.5),
    (WETH, USDC, V4(500), VOLATILE, 1.5),
    (WETH, USDC, V4(3000), VOLATILE, 1.0),
    (WETH, USDC, Hooked(3000, SKIM_HOOK), VOLATILE, 1.0),
    (ETH, USDC, V4(500), VOLATILE, 2.5),
    (ETH, USDC, V4(10000), VOLATILE, 0.3),
    (WETH, USDT, V2, VOLATILE, 2.0),
    (WETH, USDT, V3(500), VOLATILE, 3.0),
    (WETH, USDT, V3(3000), VOLATILE, 1.5),
    (WETH, DAI, V2, VOLATILE, 1.5),
    (WETH, DAI, V3(500), VOLATILE, 2.0),
    (WETH, DAI, V4(3000), VOLATILE, 1.0),
    (WBTC, WETH, V2, VOLATILE, 2.0),
    (WBTC, WETH, V3(500), VOLATILE, 5.0),
    (WBTC, WETH, V3(3000), VOLATILE, 2.0),
    (WBTC, ETH, V4(3000), VOLATILE, 1.0),
    (WBTC, USDC, V3(3000), VOLATILE, 2.5),
    (WBTC, USDC, V4(500), VOLATILE, 1.5),
    (WBTC, DAI, V2, VOLATILE, 0.2),
    (WBTC, DAI, V3(10000), VOLATILE, 0.2),
    (USDT, USDC, V3(100), STABLE, 4.0),
    (USDT, USDC, V4(100), STABLE, 2.0),
    (DAI, USDC, V2, STABLE, 1.0),
    (DAI, USDC, V3(100), STABLE, 4.0),
    (DAI, USDC, V4(500), STABLE, 1.0),
    (DAI, USDT, V3(500), STABLE, 1.0),
];

pub(super) async fn open(setup: &mut Setup<'_>, built: &Artifacts) -> Result<Vec<Market>> {
    setup.deploy_at("v4_skim_hook", built.bytecode("SkimHook.json")?, SKIM_HOOK).await?;

    let mut markets = Vec::new();
    for &(a, b, venue, shape, millions) in POOLS {
        let assets = [a, b].map(|token| Asset::listed(token, setup.info()));
        markets.push(Market::open(setup, assets, venue, shape, millions * 1e6).await?);
    }
    Ok(markets)
}
