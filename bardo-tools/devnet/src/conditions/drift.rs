//! A market that moves in every block, and feeds that follow it late.

use std::collections::VecDeque;

use alloy_primitives::{U256, address, b256};
use alloy_sol_types::SolCall;

use super::moves::{Move, factor};
use crate::admin::Transaction;
use crate::admin::abi::Multicall3::aggregate3Call;
use crate::base::{MULTICALL3, USDC, WETH};
use crate::error::Result;
use crate::{Account, Admin, Info, PoolKind};

/// Sends the drift's transactions. It is none of the accounts, so it takes none of their nonces.
pub(crate) const TRADER: Account = Account {
    address: address!("0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf"),
    private_key: b256!("0x0000000000000000000000000000000000000000000000000000000000000001"),
};
pub(crate) const TRADER_BALANCE: U256 = U256::ONE.wrapping_shl(100);

/// How another account moves the market, at the start of each block.
///
/// It trades in the pools that the chain started with, from whatever price each has then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drift {
    /// The basis points that ether gains in each of its pools, or loses if negative. The default is 0.
    pub ether_bps: i32,
    /// The basis points by which every pool also moves, up and down by turns. The default is 1.
    pub noise_bps: u16,
    /// How many blocks the feeds are behind the pools. The default is 5.
    pub feed_lag: u32,
}

impl Default for Drift {
    fn default() -> Self {
        Self { ether_bps: 0, noise_bps: 1, feed_lag: 5 }
    }
}

/// USD prices, by symbol.
type Prices = Vec<(String, f64)>;

/// A drift under way.
#[derive(Debug)]
pub(crate) struct Drifting {
    trend: f64,
    /// What the next step multiplies the first pool's price by. Its neighbour goes the other way.
    noise: f64,
    feed_lag: usize,
    /// The prices after each step that the feeds have yet to show, oldest first.
    unpublished: VecDeque<Prices>,
}

impl Drifting {
    pub(crate) fn new(drift: Drift) -> Result<Self> {
        Ok(Self {
            trend: factor(drift.ether_bps)?,
            noise: factor(drift.noise_bps.into())?,
            feed_lag: drift.feed_lag as usize,
            unpublished: VecDeque::new(),
        })
    }

    /// Puts one block's trades and feed updates in the pool.
    pub(super) async fn step(&mut self, admin: &Admin) -> Result<()> {
        let mut moves = admin.moves(WETH.symbol, self.trend).await?;
        let noises = [self.noise, self.noise.recip()].into_iter().cycle();
        moves.iter_mut().zip(noises).for_each(|(change, noise)| change.multiply(noise));
        self.noise = self.noise.recip();

        let mut calls = admin.trades(&moves);
        self.unpublished.push_back(prices(&admin.info, &moves));
        if self.unpublished.len() > self.feed_lag {
            let due = self.unpublished.pop_front().into_iter().flatten();
            calls.extend(due.map(|(symbol, usd)| admin.feed_update(&symbol, usd)));
        }
        let input = aggregate3Call { calls }.abi_encode();
        let transaction = Transaction::new(TRADER.address, Some(MULTICALL3), input, U256::ZERO);
        admin.submit(&transaction).await.map(drop)
    }

    pub(super) fn forget_prices(&mut self) {
        self.unpublished.clear();
    }
}

/// What the listed tokens cost after `moves`. USDC, which they are priced in, is not among them.
fn prices(info: &Info, moves: &[Move]) -> Prices {
    let priced = |symbol: &String| Some((symbol.clone(), usd(info, moves, symbol)?));
    info.listings.keys().filter(|symbol| *symbol != USDC.symbol).filter_map(priced).collect()
}

/// A token's price in its first v3 pool with USDC. One that another backs moves with that one.
fn usd(info: &Info, moves: &[Move], symbol: &str) -> Option<f64> {
    let listing = &info.listings[symbol];
    if let Some(backing) = &listing.backed_by {
        return Some(listing.usd * usd(info, moves, backing)? / info.listings[backing].usd);
    }
    let (token, usdc) = (info.token(symbol), info.token(USDC.symbol));
    let change = moves.iter().find(|Move { pool, .. }| {
        matches!(pool.kind, PoolKind::V3 { .. }) && pool.holds(token) && pool.holds(usdc)
    })?;
    let raw = if change.pool.token0 == token { change.price() } else { change.price().recip() };
    Some(raw * 10_f64.powi(i32::from(listing.decimals) - i32::from(USDC.decimals)))
}
