//! What the committed actions earned and cost, at the reference prices of their commits.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use alloy_primitives::{Address, I256};
use bardo_tools_core::plan::{Effect, Quantity, Trade};
use bardo_tools_core::{Decimal, Plan, Result, Token};
use bardo_tools_runtime::rehearsal::{Gauge, signed};

use super::{Action, Pipeline, Purse, State};

/// By the token that it counts as: a token, and the change in it.
type Net = BTreeMap<Address, (Address, I256)>;

/// Sums over actions, in USD.
#[derive(Debug, Default)]
pub(crate) struct Earnings {
    pub(crate) actions: u64,
    pub(crate) lp_fees: Decimal,
    pub(crate) realised_gains: Decimal,
    pub(crate) gas: Decimal,
    /// Actions that are left out of a sum for want of a price.
    pub(crate) unpriced: u64,
}

/// As much of an action as the sums need.
struct Deed {
    gas: Option<Decimal>,
    lp_fees: Option<Decimal>,
    /// What its swaps sold and bought.
    swapped: Vec<Flow>,
    /// What else left the wallet or came to it.
    moved: Vec<Flow>,
}

/// A change in the wallet's holding of one token.
struct Flow {
    /// The chain's id, and the token. The native coin counts as its wrapped form.
    asset: (u64, Address),
    leaves: bool,
    units: Decimal,
    usd: Option<Decimal>,
}

/// What swaps have bought of a token and is still held.
#[derive(Default)]
struct Lot {
    units: Decimal,
    cost: Decimal,
}

impl Pipeline {
    /// The sums over the actions that were made from `since` on. Earlier ones give the cost of what
    /// those sold.
    pub(crate) async fn earnings(&self, purse: Purse, since: u64) -> Result<Earnings> {
        let (mut sums, mut lots, mut position) = (Earnings::default(), HashMap::new(), 0);
        loop {
            let page = self.ledger.history_after(position, purse).await?;
            let Some((newest, _)) = page.last() else { return Ok(sums) };
            position = *newest;
            for (_, action) in &page {
                let deed = self.deed(action);
                let gain = deed.realise(&mut lots);
                if action.created_at >= since {
                    sums.add([deed.lp_fees, gain, deed.gas]);
                }
            }
        }
    }

    fn deed(&self, action: &Action) -> Deed {
        let (plan, assets) = (&action.plan, &action.appraisal.assets);
        let chain = self.chain(plan.chain_id).ok();
        let wrapped = chain.and_then(|chain| chain.spec().wrapped.as_ref());
        let add = |net: &mut Net, token: Address, change: I256| {
            let as_erc20 = wrapped.filter(|_| token == Token::NATIVE).map(|coin| *coin.address);
            let (_, sum) = net.entry(as_erc20.unwrap_or(token)).or_insert((token, I256::ZERO));
            *sum = sum.saturating_add(change);
        };
        let (mut swapped, mut moved) = (Net::new(), Net::new());
        for (gauge, change) in action.landed() {
            if let Gauge::Balance { account, token } = gauge
                && account == plan.wallet
            {
                add(&mut moved, token, change);
            }
        }
        let is_done = action.state == State::Confirmed;
        if is_done && plan.crossing.is_none() && plan.order.is_none() && !plan.trades.is_empty() {
            if only_exchanges(plan) {
                mem::swap(&mut swapped, &mut moved);
            } else {
                // Receipts do not tell such a swap from the steps around it, so it counts as planned.
                for Trade { sold, bought, .. } in &plan.trades {
                    let changes =
                        [(sold.token, -signed(sold.raw)), (bought.token, signed(bought.raw))];
                    for (token, change) in changes {
                        add(&mut swapped, token, change);
                        add(&mut moved, token, -change);
                    }
                }
            }
        }
        let flow = |(counted_as, (token, net)): (Address, (Address, I256))| Flow {
            asset: (plan.chain_id, counted_as),
            leaves: net.is_negative(),
            units: Decimal::scaled(net.unsigned_abs(), 0),
            usd: assets.value(Quantity { token, raw: net.unsigned_abs() }),
        };
        let flows =
            |net: Net| net.into_iter().filter(|(_, (_, sum))| !sum.is_zero()).map(flow).collect();
        Deed {
            gas: assets.value(Quantity { token: Token::NATIVE, raw: action.fees_paid() }),
            lp_fees: if is_done { action.lp_fees() } else { Some(Decimal::default()) },
            swapped: flows(swapped),
            moved: flows(moved),
        }
    }
}

fn only_exchanges(plan: &Plan) -> bool {
    plan.effects.iter().all(|effect| match effect {
        Effect::Receives { account, .. } => *account == plan.wallet,
        effect => matches!(effect, Effect::Spends { .. }),
    })
}

impl Earnings {
    /// Counts an action's fees, gain and gas.
    fn add(&mut self, parts: [Option<Decimal>; 3]) {
        self.actions += 1;
        self.unpriced += u64::from(parts.contains(&None));
        let totals = [&mut self.lp_fees, &mut self.realised_gains, &mut self.gas];
        for (total, part) in totals.into_iter().zip(parts) {
            *total = &*total + &part.unwrap_or_default();
        }
    }
}

impl Action {
    /// What it took out of positions, beyond the liquidity that it took out of their pools.
    fn lp_fees(&self) -> Option<Decimal> {
        let of_withdrawal = |[taken, pool]: &[Effect; 2]| {
            let (worth, pooled) = match (taken, pool) {
                (
                    Effect::Resizes { worth, nft: Some(_), .. } | Effect::GivesNft { worth, .. },
                    Effect::Pools(pooled),
                ) if !pooled.enters => (worth, pooled),
                _ => return None,
            };
            let assets = &self.appraisal.assets;
            let principal =
                [0, 1].map(|i| Quantity { token: pooled.tokens[i], raw: pooled.mix[i] });
            let both = assets.total(worth.iter().copied()).zip(assets.total(principal.into_iter()));
            Some(both.map(|(all, principal)| all - principal))
        };
        self.plan.effects.array_windows().filter_map(of_withdrawal).sum()
    }
}

impl Deed {
    /// Books its flows by average cost, and gives its gain: what a swap bought, less the cost of
    /// what it sold. None if a swap had no price.
    fn realise(&self, lots: &mut HashMap<(u64, Address), Lot>) -> Option<Decimal> {
        let mut gain = Some(Decimal::default());
        for Flow { asset, leaves, units, usd } in &self.swapped {
            let lot = lots.entry(*asset).or_default();
            if *leaves {
                let cost = lot.give(units, usd.as_ref());
                gain = gain.zip(cost).map(|(gain, cost)| gain - cost);
            } else {
                gain = gain.zip(usd.clone()).map(|(gain, usd)| gain + usd);
                if let Some(usd) = usd {
                    *lot = Lot { units: &lot.units + units, cost: &lot.cost + usd };
                }
            }
        }
        for Flow { asset, units, .. } in self.moved.iter().filter(|flow| flow.leaves) {
            lots.entry(*asset).or_default().give(units, None);
        }
        gain
    }
}

impl Lot {
    /// Takes `units` out, and gives their cost. Those that no swap bought cost what they are worth.
    fn give(&mut self, units: &Decimal, worth: Option<&Decimal>) -> Option<Decimal> {
        let bought = units.min(&self.units).clone();
        let cost = (&self.cost * &bought).checked_div(&self.units).unwrap_or_default();
        *self = Self { units: &self.units - &bought, cost: &self.cost - &cost };
        Some(cost + (worth? * &(units - &bought)).checked_div(units)?)
    }
}
