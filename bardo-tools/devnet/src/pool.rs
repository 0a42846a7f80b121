//! Uniswap pools of any version.

use std::ops::Range;

use alloy_primitives::{Address, B256, U160};
use serde::{Deserialize, Serialize};

const MAX_TICK: i32 = 887_272;

/// A Uniswap pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pool {
    /// The token with the lower address. On v4, the zero address is the native coin.
    pub token0: Address,
    /// The token with the higher address.
    pub token1: Address,
    /// The swap fee, in millionths.
    pub fee: u32,
    /// The version, and what identifies the pool within it.
    #[serde(flatten)]
    pub kind: PoolKind,
}

/// What differs between the versions of a [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "version", rename_all = "lowercase")]
pub enum PoolKind {
    /// A constant-product pair.
    V2 {
        /// The pair contract.
        address: Address,
    },
    /// A pool with concentrated liquidity.
    V3 {
        /// The pool contract.
        address: Address,
        /// Positions begin and end on multiples of this.
        tick_spacing: i32,
    },
    /// A pool inside the pool manager.
    V4 {
        /// The hash of the pool's key.
        id: B256,
        /// Positions begin and end on multiples of this.
        tick_spacing: i32,
        /// The hook contract, or the zero address.
        hooks: Address,
    },
}

impl Pool {
    /// The pool's own contract. A v4 pool has none.
    pub fn address(&self) -> Option<Address> {
        match self.kind {
            PoolKind::V2 { address } | PoolKind::V3 { address, .. } => Some(address),
            PoolKind::V4 { .. } => None,
        }
    }

    /// The tick spacing. A v2 pool has none.
    pub fn tick_spacing(&self) -> Option<i32> {
        match self.kind {
            PoolKind::V2 { .. } => None,
            PoolKind::V3 { tick_spacing, .. } | PoolKind::V4 { tick_spacing, .. } => {
                Some(tick_spacing)
            }
        }
    }

    /// The pool's hook, if it has one.
    pub fn hook(&self) -> Option<Address> {
        match self.kind {
            PoolKind::V4 { hooks, .. } if !hooks.is_zero() => Some(hooks),
            _ => None,
        }
    }

    /// Whether `token` is one of the pool's two.
    pub fn holds(&self, token: Address) -> bool {
        self.token0 == token || self.token1 == token
    }
}

/// Liquidity on a range of ticks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The lower and upper tick, both multiples of the pool's spacing.
    pub ticks: Range<i32>,
    /// The liquidity, in Uniswap's own unit.
    pub liquidity: u128,
}

/// The widest range that a position can have with this tick spacing.
pub fn full_range(tick_spacing: i32) -> Range<i32> {
    let edge = MAX_TICK - MAX_TICK % tick_spacing;
    -edge..edge
}

/// Uniswap's encoding of `price`, which is in raw units of token1 per raw unit of token0.
pub fn sqrt_price_x96(price: f64) -> U160 {
    U160::saturating_from(price.sqrt() * 2f64.powi(96))
}
