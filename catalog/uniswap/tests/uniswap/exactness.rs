//! Random pools and amounts, against the on-chain quoters, to the wei.

use alloy_primitives::aliases::U24;
use alloy_primitives::{Address, U160, U256};
use bardo_tools_devnet::{Pool, Position, full_range};
use bardo_tools_uniswap::math::Exact;
use bardo_tools_uniswap::math::tick::sqrt_price_at;
use bardo_tools_uniswap::pool::Pools;
use bardo_tools_uniswap::route::{NO_ROUTE, NOT_ENOUGH_LIQUIDITY, TOO_SMALL};
use rand::prelude::*;

use crate::contracts::{self, V4, v4_key};
use crate::world::{BOTH_MODES, ETH, World, id, quoted, route_among};

/// How many comparisons ended each way, so that a test can tell that it met both.
#[derive(Debug, Default)]
struct Tally {
    filled: usize,
    refused: usize,
}

async fn compare(
    world: &World,
    pools: &Pools,
    pool: &Pool,
    (sold, exact, amount): (Address, Exact, u128),
    tally: &mut Tally,
) {
    let bought = if sold == pool.token0 { pool.token1 } else { pool.token0 };
    let ours = route_among(pools, [sold, bought], exact, amount, |key| key.id == id(pool)).await;
    let theirs = contracts::quote(&world.devnet, pool, sold, exact, amount).await;
    let case = format!("{exact:?} of {amount}, selling {sold} in {pool:?}");
    match (ours, theirs.filter(|&quoted| quoted > 0)) {
        (Ok(route), Some(theirs)) => {
            assert_eq!(quoted(&route), theirs, "{case}");
            tally.filled += 1;
        }
        (Err(error), None) => {
            let causes =
                if theirs.is_some() { &[TOO_SMALL][..] } else { &[NOT_ENOUGH_LIQUIDITY, NO_ROUTE] };
            assert!(causes.iter().any(|&cause| error.is(cause)), "{case}: {error}");
            tally.refused += 1;
        }
        (ours, theirs) => panic!("{case}: we give {ours:?}, the quoter {theirs:?}"),
    }
}

/// A number of up to `bits` bits, every length as likely as any other.
fn magnitude(rng: &mut StdRng, bits: u32) -> u128 {
    (rng.random::<u128>() >> (128 - rng.random_range(1..=bits))).max(1)
}

/// Positions within three bitmap words of `centre`, with gaps between them. Half of the ends lie on
/// the first or last tick of a word.
fn positions(rng: &mut StdRng, centre: i32, spacing: i32, scale: u32) -> Vec<Position> {
    let word = centre.div_euclid(256 * spacing);
    let mut end = || {
        let bit =
            *[0, 255, rng.random_range(0..256), rng.random_range(0..256)].choose(rng).unwrap();
        ((word + rng.random_range(-2..=2)) * 256 + bit) * spacing
    };
    let mut ends: Vec<_> = (0..12).map(|_| end()).collect();
    ends.sort_unstable();
    ends.dedup();
    let pairs = ends.chunks_exact(2).map(|ends| ends[0]..ends[1]);
    let overlapping = ends[1]..ends[ends.len() / 2];
    let liquidity = |ticks| Position { ticks, liquidity: magnitude(rng, 16) << scale };
    pairs.chain([overlapping]).map(liquidity).collect()
}

/// The inputs and outputs that bring a v3 pool exactly to some of its ticks, and one unit either
/// way.
async fn boundaries(
    world: &World,
    pool: &Pool,
    sold: Address,
    ticks: &[i32],
) -> Vec<(Exact, u128)> {
    let mut cases = Vec::new();
    for (&tick, exact) in ticks.iter().flat_map(|tick| BOTH_MODES.map(|exact| (tick, exact))) {
        // A swap of everything in one mode, stopped at the tick, gives the amount for the other.
        let (other, limit) =
            (exact.orient(Exact::Output, Exact::Input).0, sqrt_price_at(tick).to::<U160>());
        let reached = contracts::quote_v3(&world.devnet, pool, sold, other, 1 << 126, limit).await;
        if let Some(amount) =
            reached.map(|(amount, _)| amount.to::<u128>()).filter(|&amount| amount > 1)
        {
            cases.extend([amount - 1, amount, amount + 1].map(|amount| (exact, amount)));
        }
    }
    cases
}

/// A v3 pool and its v4 twin in each of three tiers.
async fn concentrated(seed: u64, tiers: [(u32, i32); 3]) {
    let (world, rng) = (World::start().await, &mut StdRng::seed_from_u64(seed));
    let (admin, manager) = (world.admin(), world.devnet.contract("v4_pool_manager"));
    admin
        .execute(manager, V4::setProtocolFeeControllerCall { controller: admin.deployer() })
        .await
        .unwrap();
    let mut tally = Tally::default();

    for (round, (fee, spacing)) in tiers.into_iter().enumerate() {
        let [a, b] = world.new_pair().await;
        let (centre, scale) = (rng.random_range(-150_000..150_000), rng.random_range(10..64));
        let mut positions = positions(rng, centre, spacing, scale);
        let ticks: Vec<_> = positions.iter().flat_map(|p| [p.ticks.start, p.ticks.end]).collect();
        let price = match round {
            0 => sqrt_price_at(ticks[ticks.len() / 2]),
            1 => sqrt_price_at(centre.div_euclid(256 * spacing) * 256 * spacing),
            _ => sqrt_price_at(centre) + U256::from(rng.random::<u32>()),
        };
        if spacing == 200 {
            positions.push(Position { ticks: full_range(spacing), liquidity: 1 << scale });
        }
        let v3 = admin.create_v3_pool(a, b, fee, price.to()).await.unwrap();
        let v4 = admin.create_v4_pool(a, b, fee, spacing, ETH, price.to()).await.unwrap();
        for pool in [&v3, &v4] {
            admin.add_positions(pool, &positions).await.unwrap();
        }
        if round > 0 {
            let fee = U24::from(rng.random_range(1..=1_000) << 12 | rng.random_range(1..=1_000));
            admin.execute(manager, V4::setProtocolFeeCall { key: v4_key(&v4), fee }).await.unwrap();
        }

        let pools = world.pools().await;
        for sold in [a, b] {
            let ahead = ticks.iter().filter(|&&tick| (sqrt_price_at(tick) < price) == (sold == a));
            let mut cases =
                boundaries(&world, &v3, sold, &ahead.copied().choose_multiple(rng, 2)).await;
            cases.extend((0..10).map(|n| (BOTH_MODES[n % 2], magnitude(rng, scale + 20))));
            for (pool, &(exact, amount)) in cases.iter().flat_map(|case| [(&v3, case), (&v4, case)])
            {
                compare(&world, &pools, pool, (sold, exact, amount), &mut tally).await;
            }
        }
    }
    assert!(tally.filled > 100 && tally.refused > 5, "{tally:?}");
}

#[tokio::test]
async fn v3_and_v4_match_their_quoters_on_fine_ticks() {
    concentrated(1, [(500, 10), (100, 1), (3_000, 60)]).await;
}

#[tokio::test]
async fn v3_and_v4_match_their_quoters_on_coarse_ticks() {
    concentrated(2, [(10_000, 200), (3_000, 60), (500, 10)]).await;
}

/// A swap that ends on a tick going down leaves the pool's tick one below its price's.
#[tokio::test]
async fn a_pool_that_stopped_on_a_tick_is_quoted_from_its_own_tick() {
    let world = World::start().await;
    let (admin, [a, b]) = (world.admin(), world.new_pair().await);
    let start = sqrt_price_at(100).to();
    let v3 = admin.create_v3_pool(a, b, 3_000, start).await.unwrap();
    let v4 = admin.create_v4_pool(a, b, 3_000, 60, ETH, start).await.unwrap();
    let mut tally = Tally::default();
    for pool in [&v3, &v4] {
        admin.add_liquidity(pool, 0..600, 1 << 70).await.unwrap();
        admin.add_liquidity(pool, -600..60, 1 << 60).await.unwrap();
        admin.swap_to_price(pool, sqrt_price_at(0).to()).await.unwrap();
        let pools = world.pools().await;
        for (sold, exact) in
            [a, b].into_iter().flat_map(|sold| BOTH_MODES.map(|exact| (sold, exact)))
        {
            compare(&world, &pools, pool, (sold, exact, 1 << 52), &mut tally).await;
        }
    }
    assert_eq!(tally.filled, 8);
}

#[tokio::test]
async fn v2_matches_its_router() {
    let (world, rng) = (World::start().await, &mut StdRng::seed_from_u64(3));
    let mut tally = Tally::default();
    for _ in 0..4 {
        let [a, b] = world.new_pair().await;
        let pool = world.admin().create_v2_pool(a, b).await.unwrap();
        let [zero, one] = [(); 2].map(|()| U256::from(magnitude(rng, 70) << 12));
        world.admin().add_reserves(&pool, zero, one).await.unwrap();
        let pools = world.pools().await;
        for n in 0..24 {
            let case = ([a, b][n % 2], BOTH_MODES[n / 2 % 2], magnitude(rng, 64));
            compare(&world, &pools, &pool, case, &mut tally).await;
        }
    }
    assert!(tally.filled > 40 && tally.refused > 5, "{tally:?}");
}
