//! What a route costs in gas. The figures are fitted to receipts on the devnet.

use crate::pool::PoolId;

/// The transaction itself, and the router's own work.
pub const TRANSACTION: u64 = 58_000;
/// The cap of EIP-7825.
pub(super) const TRANSACTION_LIMIT: u64 = 1 << 24;
/// Wrapping or unwrapping the native coin.
pub(super) const CONVERSION: u64 = 15_000;

/// A swap in one pool, with its token transfers.
pub fn hop(pool: PoolId, ticks_crossed: u32) -> u64 {
    let (swap, tick) = match pool {
        PoolId::V2(_) => (57_000, 0),
        PoolId::V3(_) => (66_000, 24_000),
        PoolId::V4(_) => (70_000, 18_000),
    };
    swap + tick * u64::from(ticks_crossed)
}

/// The same from the v4 quoter's measure, which leaves out the transfers.
pub(super) fn hooked_hop(measured: u64) -> u64 {
    measured.min(TRANSACTION_LIMIT) + 15_000
}
