//! Moving many pools in one transaction.

use alloy_primitives::{Address, U160};
use alloy_sol_types::SolCall;

use crate::admin::Spot;
use crate::admin::abi::Multicall3::{Call3, aggregate3Call};
use crate::base::{MULTICALL3, WETH};
use crate::error::{Error, Result};
use crate::{Admin, Pool};

const BPS: f64 = 10_000.0;
/// A smaller move could be a trade of dust, which v2 refuses.
const SMALLEST_MOVE: f64 = 1e-6;

/// A pool, and what its price is to be multiplied by.
pub(super) struct Move {
    pub(super) pool: Pool,
    spot: Spot,
    factor: f64,
}

impl Admin {
    /// Trades every pool that the chain started with and that holds a listed token, until that token
    /// costs `bps` basis points more there, or less if negative. It takes one block, and the feeds do
    /// not move. `WETH` includes the native coin's pools.
    ///
    /// An odd token's pool that refuses the trade, as the honeypot's does, stays where it is.
    ///
    /// # Panics
    ///
    /// If the symbol is not that of a listed token.
    pub async fn move_pools(&self, symbol: &str, bps: i32) -> Result<()> {
        let trades = async {
            let moves = self.moves(symbol, factor(bps)?).await?;
            Ok(Some(aggregate3Call { calls: self.trades(&moves) }))
        };
        self.read_and_execute(MULTICALL3, trades).await
    }

    /// A move for each of the chain's pools, which multiplies a token's price by `factor`.
    pub(super) async fn moves(&self, symbol: &str, factor: f64) -> Result<Vec<Move>> {
        let token = self.info.token(symbol);
        let is_token = |held: Address| held == token || held.is_zero() && symbol == WETH.symbol;
        let spots = self.spots(&self.info.pools).await?;
        let moves = self.info.pools.iter().zip(spots).map(|(&pool, spot)| {
            let factor = match (is_token(pool.token0), is_token(pool.token1)) {
                (true, false) => factor,
                (false, true) => factor.recip(),
                _ => 1.0,
            };
            Move { pool, spot, factor }
        });
        Ok(moves.collect())
    }

    /// The market maker's calls that make these moves.
    pub(super) fn trades(&self, moves: &[Move]) -> Vec<Call3> {
        let is_odd = |pool: &Pool| self.info.odd_tokens.values().any(|token| pool.holds(*token));
        let trade = |change: &Move| {
            let target = U160::saturating_from(change.sqrt_price());
            Some(Call3 {
                target: self.info.contract("market_maker"),
                allowFailure: is_odd(&change.pool),
                data: self.trade_to(&change.pool, change.spot, target)?.abi_encode().into(),
            })
        };
        let matters = |change: &&Move| (change.factor - 1.0).abs() >= SMALLEST_MOVE;
        moves.iter().filter(matters).filter_map(trade).collect()
    }
}

impl Move {
    pub(super) fn multiply(&mut self, factor: f64) {
        self.factor *= factor;
    }

    /// The pool's price afterwards, in raw units of token1 per raw unit of token0.
    pub(super) fn price(&self) -> f64 {
        (self.sqrt_price() / 2_f64.powi(96)).powi(2)
    }

    fn sqrt_price(&self) -> f64 {
        f64::from(self.spot.sqrt_price) * self.factor.sqrt()
    }
}

/// What a move of so many basis points multiplies a price by.
pub(super) fn factor(bps: i32) -> Result<f64> {
    let factor = 1.0 + f64::from(bps) / BPS;
    if factor > 0.0 { Ok(factor) } else { Err(Error::ImpossibleMove(bps)) }
}
