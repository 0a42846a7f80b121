//! Shares as positions, for the portfolio and the emergency exit.

use std::sync::Arc;

use bardo_tools_runtime::chain::erc20;
use bardo_tools_runtime::chain::erc20::IERC20;
use bardo_tools_runtime::positions::{
    BoxFuture, Found, Handle, POSITION_SOURCES, Part, Position, PositionSource, tokens_received,
};
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::rehearsal::REHEARSAL_UNAVAILABLE;

use crate::Vault;
use crate::known::Known;
use crate::limits::OVER_LIMIT;
use crate::moves::Move;
use crate::rehearsal::payout;

pub(crate) const PROTOCOL: &str = "erc4626";
/// Each vault that only the logs name costs a rehearsal.
const MAX_STRANGERS: usize = 32;
/// An exit is called until it finds nothing, so it must not chase the slivers that a partial one
/// leaves, or that interest frees. It takes out at least one part in this many of what stays.
const SLIVER: u64 = 10_000;

#[linkme::distributed_slice(POSITION_SOURCES)]
static VAULTS: PositionSource = PositionSource {
    protocol: PROTOCOL,
    find: |ctx, view, account| Box::pin(find(ctx, view, account)),
};

async fn find(ctx: &ToolContext, view: &View, account: Address) -> Result<Found> {
    let (known, (logged, mut coverage)) =
        join!(Known::on(ctx, view), tokens_received(ctx, view, account));
    let (known, held) = (known?, |address| held(view, address, account));
    let candidates = known.candidates();
    let strangers = logged.into_iter().filter(|address| !candidates.contains(address));
    let (familiar, strangers) =
        join!(try_join_all(candidates.iter().copied().map(held)), join_all(strangers.map(held)));

    // A stranger's contract must not be able to hide the others by failing.
    let mut strangers: Vec<_> = strangers.into_iter().filter_map(Result::transpose).collect();
    coverage.complete &= strangers.len() <= MAX_STRANGERS && strangers.iter().all(Result::is_ok);
    strangers.truncate(MAX_STRANGERS);
    let all = familiar?.into_iter().flatten().chain(strangers.into_iter().flatten());
    let positions = all.map(|shares| shares.position(view, &known, account));

    let mut found = Found::default();
    for position in join_all(positions).await {
        match position {
            Ok(position) => found.positions.extend(position),
            Err(_) => coverage.complete = false,
        }
    }
    Ok(Found { logs: Some(coverage), ..found })
}

async fn held(view: &View, address: Address, owner: Address) -> Result<Option<Shares>> {
    let count = view.try_read(address, IERC20::balanceOfCall { owner }).await?;
    let Some(count) = count.filter(|count| !count.is_zero()) else { return Ok(None) };
    Ok(Vault::at(view, address).await?.map(|vault| Shares { vault, count }))
}

#[derive(Debug)]
struct Shares {
    vault: Vault,
    count: U256,
}

impl Shares {
    /// `None` for dust that is worth nothing.
    async fn position(
        self,
        view: &View,
        known: &Known<'_>,
        owner: Address,
    ) -> Result<Option<Position>> {
        let Vault { share, asset } = self.vault.clone();
        let claimed = self.vault.stake(view, owner).await?.assets;
        if claimed.is_zero() {
            return Ok(None);
        }
        let (raw, caveat) = if known.trusts(*share.address) {
            (claimed, "")
        } else {
            let paid = match Move::all_out(view, &self.vault, owner).await {
                Ok(out) => payout(view, owner, &out).await?,
                Err(error) if error.retryable() || error.is(REHEARSAL_UNAVAILABLE) => {
                    return Err(error);
                }
                Err(_) => U256::ZERO,
            };
            (paid, ", not allowed, and so counted at what it pays in a rehearsal")
        };
        Ok(Some(Position {
            protocol: PROTOCOL,
            id: share.address.to_string(),
            label: format!("{} shares of a {asset} vault{caveat}", share.amount(self.count)),
            venue: share.address,
            assets: vec![Part::new(asset, raw)],
            unclaimed: Vec::new(),
            debts: Vec::new(),
            health_factor: None,
            in_range: None,
            receipt_token: Some(share.address),
            handle: Arc::new(self),
        }))
    }
}

impl Handle for Shares {
    fn exit<'a>(
        &'a self,
        _: &'a ToolContext,
        view: &'a View,
        plan: Plan,
        slippage: Bps,
    ) -> BoxFuture<'a, Result<Plan>> {
        Box::pin(async move {
            let out = Move::all_out(view, &self.vault, plan.wallet).await?;
            if out.rest.is_some_and(|rest| out.assets < rest / U256::from(SLIVER)) {
                let share = &self.vault.share;
                return Err(OVER_LIMIT.error(format!("Vault {share} lets almost nothing out now.")));
            }
            Ok(out.add_to(plan, slippage))
        })
    }

    fn transfer(&self, plan: Plan, to: Address) -> Result<Plan> {
        let (share, value) = (&self.vault.share, self.count);
        let label = format!("Send {} shares of vault {share} to {to}", share.amount(value));
        Ok(erc20::send(plan, label, *share.address, to, value))
    }
}
