//! What the committed actions earned and cost, at the reference prices of their commits.
//!
//! Tokens, positions and debts are booked alike. What an action brings in is entered at its worth,
//! what it gives up is taken out at its average cost, and the difference is the action's gain. So a
//! position's gain or loss counts when it is closed, whatever its protocol.

mod book;
mod entry;
mod restaking;

use std::collections::HashMap;

use bardo_tools_core::plan::{Effect, Quantity};
use bardo_tools_core::{Decimal, Result, Token};
use bardo_tools_runtime::clock;
use bardo_tools_runtime::oversight::Earnings;

use self::book::Book;
use self::entry::Entry;
use super::{Action, Pipeline, Purse, State};

impl Pipeline {
    /// The sums over the actions that were made from `since` on. Earlier ones give the cost of what
    /// those gave up.
    pub(super) async fn sum_earnings(&self, purse: Purse, since: u64) -> Result<Earnings> {
        let (mut sums, mut position) = (Earnings::default(), 0);
        let mut books = HashMap::<_, Book>::new();
        loop {
            let page = self.ledger.history_after(position, purse).await?;
            let Some((newest, _)) = page.last() else { break };
            position = *newest;
            for (_, action) in &page {
                let (chain_id, wallet) = (action.plan.chain_id, action.plan.wallet);
                let entry = Entry::of(action, self.chain(chain_id).ok().map(|chain| chain.spec()));
                let gain = books.entry((chain_id, wallet)).or_default().enter(&entry);
                if action.created_at >= since {
                    add(&mut sums, action, gain);
                }
            }
        }
        let expired: Decimal = books.values().map(|book| book.expired(since, clock::now())).sum();
        Ok(Earnings { realised_gains: &sums.realised_gains - &expired, ..sums })
    }
}

/// Counts an action. Its `gain` includes its liquidity fees, which are reported apart.
fn add(sums: &mut Earnings, action: &Action, gain: Option<Decimal>) {
    let fee = Quantity { token: Token::NATIVE, raw: action.fees_paid() };
    let lp_fees = match action.state {
        State::Confirmed => lp_fees(action),
        _ => Some(Decimal::default()),
    };
    let gain = gain.map(|gain| gain - lp_fees.clone().unwrap_or_default());
    let parts = [lp_fees, gain, action.appraisal.assets.value(fee)];
    sums.actions += 1;
    sums.unpriced += u64::from(parts.contains(&None));
    let totals = [&mut sums.lp_fees, &mut sums.realised_gains, &mut sums.gas];
    for (total, part) in totals.into_iter().zip(parts) {
        *total = &*total + &part.unwrap_or_default();
    }
}

/// What an action took out of positions, beyond the liquidity that it took out of their pools.
fn lp_fees(action: &Action) -> Option<Decimal> {
    let assets = &action.appraisal.assets;
    let of_withdrawal = |[taken, next]: &[Effect; 2]| {
        let (Effect::Resizes { worth, nft: Some(_), .. } | Effect::GivesNft { worth, .. }) = taken
        else {
            return None;
        };
        let principal = assets.total(principal(next)?.into_iter());
        Some(assets.total(worth.iter().copied()).zip(principal).map(|(all, own)| all - own))
    };
    action.plan.effects.array_windows().filter_map(of_withdrawal).sum()
}

/// The liquidity that leaves a pool, if this effect says so. It follows the effect on the position.
fn principal(effect: &Effect) -> Option<[Quantity; 2]> {
    match effect {
        Effect::Pools(pooled) if !pooled.enters => {
            Some([0, 1].map(|side| Quantity { token: pooled.tokens[side], raw: pooled.mix[side] }))
        }
        _ => None,
    }
}
