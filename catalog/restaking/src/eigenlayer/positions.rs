//! Deposits and queued withdrawals as positions, for the portfolio and the emergency exit.

use std::slice;
use std::sync::Arc;

use bardo_tools_runtime::positions::{
    BoxFuture, Found, Handle, POSITION_SOURCES, Part, Position, PositionSource,
};
use bardo_tools_runtime::prelude::*;

use super::account::due;
use super::{Deposit, EigenLayer, Holding, Withdrawal};

const PROTOCOL: &str = "eigenlayer";

#[linkme::distributed_slice(POSITION_SOURCES)]
static EIGENLAYER: PositionSource =
    PositionSource { protocol: PROTOCOL, find: |_, view, owner| Box::pin(find(view, owner)) };

async fn find(view: &View, owner: Address) -> Result<Found> {
    let Ok(eigen) = EigenLayer::on(view) else { return Ok(Found::default()) };
    let (deposits, withdrawals) =
        try_join!(eigen.deposits(view, owner), eigen.withdrawals(view, owner))?;
    let all = deposits.into_iter().map(Stake::Deposited);
    let all = all.chain(withdrawals.into_iter().map(Stake::Queued));
    let all = all.map(|stake| stake.position(eigen));
    let holds_any = |it: &Position| it.assets.iter().any(|part| !part.amount.raw.is_zero());
    Ok(Found { positions: all.filter(holds_any).collect(), ..Found::default() })
}

#[derive(Debug)]
enum Stake {
    Deposited(Deposit),
    Queued(Withdrawal),
}

impl Stake {
    fn position(self, eigen: EigenLayer) -> Position {
        let (id, label, venue, holdings) = match &self {
            Self::Deposited(Deposit { holding, .. }) => {
                let (strategy, token) = (holding.of.strategy, &holding.of.token);
                let label = format!("{token} restaked in EigenLayer");
                (strategy.to_string(), label, strategy, slice::from_ref(holding))
            }
            Self::Queued(Withdrawal { root, holdings, ready_at_block, .. }) => {
                let label =
                    format!("a withdrawal from EigenLayer, ready at block {ready_at_block}");
                (root.to_string(), label, eigen.delegation.into(), &holdings[..])
            }
        };
        let part = |it: &Holding| Part { token: it.of.token.clone(), amount: it.amount };
        let assets = holdings.iter().map(part).collect();
        Position::holding(PROTOCOL, id, label, venue, assets, Arc::new(self))
    }
}

impl Handle for Stake {
    fn exit<'a>(
        &'a self,
        _: &'a ToolContext,
        view: &'a View,
        plan: Plan,
        slippage: Bps,
    ) -> BoxFuture<'a, Result<Plan>> {
        Box::pin(async move {
            let eigen = EigenLayer::on(view)?;
            match self {
                Self::Deposited(it) => eigen.queue(view, plan, &it.holding.of, it.whole()).await,
                Self::Queued(it) => eigen.complete(view, plan, slice::from_ref(it), slippage).await,
            }
        })
    }

    fn claimable_at<'a>(&'a self, view: &'a View) -> BoxFuture<'a, Result<Option<u64>>> {
        Box::pin(async move {
            let Self::Queued(withdrawal) = self else {
                let delay = EigenLayer::on(view)?.delay(view).await?;
                return Ok(Some(due(view, view.block().number + 1 + delay)));
            };
            Ok(withdrawal.ready_at)
        })
    }
}
