//! Aave's part in loops, comparisons and the portfolio.

use bardo_tools_runtime::positions::{Found, Position};
use bardo_tools_runtime::prelude::*;

use super::{AaveAccount, AavePool};
use crate::positions::Portion;
use crate::{Lender, LendingAccount, MarketRates, register_lender};

pub(crate) struct Aave;

register_lender!(Aave);

impl Lender for Aave {
    const PROTOCOL: &'static str = "aave_v3";
    const SUPPLY_TOOL: &'static str = "aave_supply";

    async fn rates(_: &ToolContext, view: &View, token: &Token) -> Result<Vec<MarketRates>> {
        let Some(pool) = AavePool::find(view) else { return Ok(Vec::new()) };
        let Some(reserve) = pool.find_reserve(*token.address).await? else { return Ok(Vec::new()) };
        let admits = |room| reserve.check_growing().is_ok() && room != Some(U256::ZERO);
        Ok(vec![MarketRates {
            protocol: Self::PROTOCOL,
            id: reserve.deposit_token.to_string(),
            venue: pool.address.into(),
            collateral: None,
            rates: reserve.rates.clone(),
            supplied: token.amount(reserve.supplied),
            liquidity: token.amount(reserve.liquidity),
            can_supply: admits(reserve.room_to_supply()),
            can_borrow: admits(reserve.room_to_borrow()) && reserve.terms.lends,
        }])
    }

    async fn account(
        view: &View,
        owner: Address,
        pair: [Address; 2],
        market: Option<&str>,
    ) -> Result<LendingAccount> {
        if market.is_some() {
            return Err(Code::INVALID_ARGUMENT.error("Aave has one pool here. Leave out `market`."));
        }
        Ok(AaveAccount::read(AavePool::on(view)?, owner, &pair).await?.into_account())
    }

    async fn positions(_: &ToolContext, view: &View, owner: Address) -> Result<Found> {
        let Some(pool) = AavePool::find(view) else { return Ok(Found::default()) };
        let user = AaveAccount::read(pool, owner, &[]).await?;
        let receipt = |portion| match portion {
            Portion::Deposit(index) => Some(Addr(user.holdings[index].reserve.deposit_token)),
            Portion::Loan => None,
        };
        let name = |portion| receipt(portion).map_or("loan".to_owned(), |token| token.to_string());
        let portions = user.clone().into_account().portions(Self::PROTOCOL, pool.address, name);
        let positions = portions.into_iter().map(|(portion, position)| Position {
            receipt_token: receipt(portion),
            health_factor: position.health_factor.as_ref().and(user.health_factor()),
            ..position
        });
        Ok(Found { positions: positions.collect(), ..Found::default() })
    }
}
