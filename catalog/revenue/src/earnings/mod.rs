//! What the committed actions earned and cost, at the reference prices of their commits.
//!
//! Tokens, positions and debts are booked alike. What an action brings in is entered at its worth,
//! what it gives up is taken out at its average cost, and the difference is the action's gain. So a
//! position's gain or loss counts when it is closed, whatever its protocol.

mod book;
mod entry;
mod fees;
mod restaking;

use std::collections::HashMap;

use bardo_tools_core::plan::Quantity;
use bardo_tools_core::{ChainRef, Decimal, Result, Token, ToolContext};
use bardo_tools_runtime::ledger::{Journal, LedgerEntry};
use bardo_tools_runtime::purse::Purse;
use bardo_tools_runtime::{ChainAccess, clock};

use self::book::Book;
use self::entry::Entry;

/// Sums over actions, in USD.
#[derive(Debug, Default)]
pub(crate) struct Earnings {
    pub(crate) actions: u64,
    pub(crate) lp_fees: Decimal,
    /// Gains less losses, without those fees.
    pub(crate) realised_gains: Decimal,
    pub(crate) gas: Decimal,
    /// Actions that are left out of a sum because a token had no price.
    pub(crate) unpriced: u64,
}

impl Earnings {
    /// The sums over the actions that were made from `since` on. Earlier ones give the cost of what
    /// those gave up.
    pub(crate) async fn since(ctx: &ToolContext, purse: Purse, since: u64) -> Result<Self> {
        let (mut sums, mut position, mut books) = (Self::default(), 0, HashMap::<_, Book>::new());
        loop {
            let page = ctx.service::<Journal>()?.0.after(position, purse).await?;
            let Some((newest, _)) = page.last() else { break };
            position = *newest;
            for (_, action) in &page {
                let (chain_id, wallet) = (action.plan.chain_id, action.plan.wallet);
                let chain = ctx.chain(Some(ChainRef::Id(chain_id))).ok().map(|chain| chain.spec());
                let gain =
                    books.entry((chain_id, wallet)).or_default().enter(&Entry::of(action, chain));
                if action.created_at >= since {
                    sums.add(action, gain);
                }
            }
        }
        let expired: Decimal = books.values().map(|book| book.expired(since, clock::now())).sum();
        Ok(Self { realised_gains: &sums.realised_gains - &expired, ..sums })
    }

    /// Counts an action. Its `gain` includes its liquidity fees, which are reported apart.
    fn add(&mut self, action: &LedgerEntry, gain: Option<Decimal>) {
        let earned = fees::of(&action.plan).into_iter().filter(|_| action.confirmed);
        let lp_fees = action.prices.total(earned.flat_map(|(_, fees)| fees));
        let gain = gain.map(|gain| gain - lp_fees.clone().unwrap_or_default());
        let parts = [
            lp_fees,
            gain,
            action.prices.value(Quantity { token: Token::NATIVE, raw: action.fee }),
        ];
        self.actions += 1;
        self.unpriced += u64::from(parts.contains(&None));
        let totals = [&mut self.lp_fees, &mut self.realised_gains, &mut self.gas];
        for (total, part) in totals.into_iter().zip(parts) {
            *total = &*total + &part.unwrap_or_default();
        }
    }
}
