//! The liquidity fees that a plan takes out of its positions.

use alloy_primitives::{Address, U256};
use bardo_tools_core::Plan;
use bardo_tools_core::plan::{Effect, Quantity};

/// A position's contract and id, and its fees.
pub(super) type Earned = ((Address, U256), Vec<Quantity>);

pub(super) fn of(plan: &Plan) -> Vec<Earned> {
    let declared = plan.effects.iter().filter_map(|effect| match effect {
        Effect::Earns { nft, fees } => Some((*nft, fees.clone())),
        _ => None,
    });
    let declared: Vec<_> = declared.collect();
    match declared.is_empty() {
        true => plan.effects.array_windows().filter_map(in_schema_9).collect(),
        false => declared,
    }
}

/// Records of store schema 9 have no such effect. There, the fees are what left a position beyond
/// the liquidity that the next effect takes out of its pool.
fn in_schema_9(effects: &[Effect; 2]) -> Option<Earned> {
    let [taken, Effect::Pools(pool)] = effects else { return None };
    let (nft, worth) = match taken {
        _ if pool.enters => return None,
        Effect::Resizes { nft, worth, .. } => ((*nft)?, worth),
        Effect::GivesNft { collection, id, worth, .. } => ((*collection, *id), worth),
        _ => return None,
    };
    let beyond = |(all, principal): (&Quantity, U256)| Quantity {
        raw: all.raw.saturating_sub(principal),
        ..*all
    };
    Some((nft, worth.iter().zip(pool.mix).map(beyond).collect()))
}
