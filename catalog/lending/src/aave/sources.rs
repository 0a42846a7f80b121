//! Aave's part in the portfolio and in comparisons of yield.

use bardo_tools_runtime::positions::{Found, POSITION_SOURCES, Position, PositionSource};
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::yields::{YIELD_SOURCES, YieldSource};

use super::{AaveAccount, AavePool, PROTOCOL};
use crate::positions::Portion;
use crate::rates::MarketRates;

#[linkme::distributed_slice(POSITION_SOURCES)]
static POSITIONS: PositionSource =
    PositionSource { protocol: PROTOCOL, find: |_, view, owner| Box::pin(find(view, owner)) };

#[linkme::distributed_slice(YIELD_SOURCES)]
static YIELDS: YieldSource = YieldSource {
    protocol: PROTOCOL,
    offers: |_, view, token| {
        Box::pin(async move {
            Ok(Vec::from_iter(
                quote(view, token).await?.and_then(|it| it.into_offer("aave_supply")),
            ))
        })
    },
};

async fn find(view: &View, owner: Address) -> Result<Found> {
    let Some(pool) = AavePool::find(view) else { return Ok(Found::default()) };
    let user = AaveAccount::read(pool, owner, &[]).await?;
    let receipt = |portion| match portion {
        Portion::Deposit(index) => Some(Addr(user.holdings[index].reserve.deposit_token)),
        Portion::Loan => None,
    };
    let name = |portion| receipt(portion).map_or("loan".to_owned(), |token| token.to_string());
    let positions = user.clone().into_account().positions(PROTOCOL, pool.address, name);
    let positions = positions.into_iter().map(|(portion, position)| Position {
        receipt_token: receipt(portion),
        health_factor: position.health_factor.as_ref().and(user.health_factor()),
        ..position
    });
    Ok(Found { positions: positions.collect(), ..Found::default() })
}

/// `None` if the chain has no pool, or the pool no such reserve.
pub(crate) async fn quote(view: &View, token: &Token) -> Result<Option<MarketRates>> {
    let Some(pool) = AavePool::find(view) else { return Ok(None) };
    Ok(pool.find_reserve(*token.address).await?.map(|reserve| {
        let admits = |room| reserve.check_growing().is_ok() && room != Some(U256::ZERO);
        MarketRates {
            protocol: PROTOCOL,
            id: reserve.deposit_token.to_string(),
            venue: pool.address.into(),
            collateral: None,
            rates: reserve.rates.clone(),
            supplied: token.amount(reserve.supplied),
            liquidity: token.amount(reserve.liquidity),
            can_supply: admits(reserve.room_to_supply()),
            can_borrow: admits(reserve.room_to_borrow()) && reserve.terms.lends,
        }
    }))
}
