//! stETH, wstETH and withdrawal requests as positions, for the portfolio and the emergency exit.

use std::sync::Arc;

use bardo_tools_runtime::chain::erc20::IERC20;
use bardo_tools_runtime::positions::{
    self, BoxFuture, Found, Handle, POSITION_SOURCES, Part, Position, PositionSource,
};
use bardo_tools_runtime::prelude::*;

use crate::Request;
use crate::abi::IQueue;
use crate::lido::{Lido, PROTOCOL};

const OWED: Code = Code::new("VALIDATION_NEEDED_FOR_DEBT");

/// One gwei. Rounding leaves a few wei behind a whole balance, and strangers can send more.
pub(crate) const DUST: U256 = U256::from_limbs([1_000_000_000, 0, 0, 0]);

#[linkme::distributed_slice(POSITION_SOURCES)]
static LIDO: PositionSource =
    PositionSource { protocol: PROTOCOL, find: |_, view, owner| Box::pin(find(view, owner)) };

async fn find(view: &View, owner: Address) -> Result<Found> {
    if !Lido::is_on(view) {
        return Ok(Found::default());
    }
    let lido = Arc::new(Lido::on(view).await?);
    let (steth, wsteth, requests) = try_join!(
        view.balance(&lido.steth, owner),
        view.balance(&lido.wsteth, owner),
        lido.requests(view, owner)
    )?;
    let staked = [(&lido.steth, steth), (&lido.wsteth, wsteth)].map(|(token, amount)| {
        let part = Part { token: token.clone(), amount };
        let label = format!("{amount} {token}, staked in Lido");
        let handle = Arc::new(Staked { lido: lido.clone(), part: part.clone() });
        let (id, assets) = (token.to_string(), vec![part]);
        let position = Position::holding(PROTOCOL, id, label, token.address, assets, handle);
        Position { receipt_token: Some(token.address), ..position }
    });
    let queued = requests.into_iter().map(|request| {
        let state = if request.ready { "ready to claim" } else { "waiting in the queue" };
        let (id, label) = (request.id.to_string(), format!("a withdrawal from Lido, {state}"));
        let part = Part { token: lido.ether.clone(), amount: request.ether };
        let handle = Arc::new(Queued { lido: lido.clone(), request });
        Position::holding(PROTOCOL, id, label, lido.queue.into(), vec![part], handle)
    });
    let positions = staked.into_iter().chain(queued).filter(|it| it.assets[0].amount.raw >= DUST);
    Ok(Found { positions: positions.collect(), logs: None })
}

#[derive(Debug)]
struct Staked {
    lido: Arc<Lido>,
    part: Part,
}

impl Handle for Staked {
    fn exit<'a>(
        &'a self,
        ctx: &'a ToolContext,
        view: &'a View,
        plan: Plan,
        _: Bps,
    ) -> BoxFuture<'a, Result<Plan>> {
        Box::pin(async move {
            let Part { token, amount } = &self.part;
            // The queue would hold for days what a loan needs now.
            let (all, _) = positions::of_account(ctx, view, plan.wallet).await;
            if all.iter().flat_map(|it| &it.debts).any(|debt| debt.token == *token) {
                return Err(OWED.error(format!("The wallet owes {token}. Repay that first.")));
            }
            self.lido.request(view, plan, token, *amount).await
        })
    }

    fn transfer(&self, plan: Plan, to: Address) -> Result<Plan> {
        let Part { token, amount } = &self.part;
        let (address, value) = (*token.address, amount.raw);
        let call = Call::new(address, &IERC20::transferCall { to, value });
        let step = Step::new(format!("Send {amount} {token} to {to}"), call);
        Ok(plan.step(step).spends(address, value).pays(to, address, value))
    }
}

#[derive(Debug)]
struct Queued {
    lido: Arc<Lido>,
    request: Request,
}

impl Handle for Queued {
    fn exit<'a>(
        &'a self,
        _: &'a ToolContext,
        _: &'a View,
        plan: Plan,
        _: Bps,
    ) -> BoxFuture<'a, Result<Plan>> {
        Box::pin(async move { Ok(self.lido.claim(plan, std::slice::from_ref(&self.request))?.0) })
    }

    fn transfer(&self, plan: Plan, to: Address) -> Result<Plan> {
        let (from, id) = (plan.wallet, U256::from(self.request.id));
        let call = Call::new(self.lido.queue, &IQueue::transferFromCall { from, to, id });
        let step = Step::new(format!("Send Lido withdrawal {id} to {to}"), call);
        Ok(plan.step(step).effect(self.request.leaves(&self.lido, Some(to))))
    }
}
