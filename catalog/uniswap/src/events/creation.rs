//! The logs in which Uniswap's factories announce pools.

use alloy_sol_types::SolEvent;
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::history::{Filter, Record};
use bardo_tools_runtime::prelude::*;

use super::abi::{V2, V3, V4};
use crate::pool::{self, PoolKey, contract};

/// Each factory with its event, and the topic that holds the first of the two currencies.
const FACTORIES: [(&str, B256, usize); 3] = [
    (contract::V2_FACTORY, V2::PairCreated::SIGNATURE_HASH, 1),
    (contract::V3_FACTORY, V3::PoolCreated::SIGNATURE_HASH, 1),
    (contract::V4_POOL_MANAGER, V4::Initialize::SIGNATURE_HASH, 2),
];

/// The filters for all new pools, or for those of one token in any of its forms.
pub fn filters(spec: &ChainSpec, token: Option<&Token>) -> Vec<Filter> {
    let with_currency_in = |topic: Option<usize>| {
        let fitting = FACTORIES
            .iter()
            .filter(|(.., first)| topic.is_none_or(|at| at == *first || at == first + 1));
        let known =
            fitting.filter_map(|(name, event, _)| Some((spec.find_contract(name)?, *event)));
        let (factories, events): (Vec<_>, Vec<_>) = known.unzip();
        // With no address, a filter would match every contract.
        (!factories.is_empty()).then(|| Filter::new().address(factories).event_signature(events))
    };
    let Some(token) = token else { return with_currency_in(None).into_iter().collect() };
    let asset = pool::asset(spec, token);
    let is_coin = asset == pool::asset(spec, &spec.native.token);
    let forms = [asset].into_iter().chain(is_coin.then_some(Token::NATIVE));
    let forms: Vec<B256> = forms.map(|form| form.into_word()).collect();
    let by_topic = (1..=3).filter_map(|topic| {
        let mut filter = with_currency_in(Some(topic))?;
        filter.topics[topic] = forms.clone().into();
        Some(filter)
    });
    by_topic.collect()
}

/// The pool that a factory's log announces.
pub fn decode(record: &Record) -> Option<PoolKey> {
    if let Some(pair) = record.decode::<V2::PairCreated>() {
        return Some(PoolKey::v2(pair.pair, [pair.token0, pair.token1]));
    }
    if let Some(new) = record.decode::<V3::PoolCreated>() {
        return Some(PoolKey::v3(
            new.pool,
            [new.token0, new.token1],
            new.fee.to(),
            new.tickSpacing.as_i32(),
        ));
    }
    let new = record.decode::<V4::Initialize>()?;
    Some(PoolKey::v4(
        [new.currency0, new.currency1],
        new.fee.to(),
        new.tickSpacing.as_i32(),
        new.hooks,
    ))
}
