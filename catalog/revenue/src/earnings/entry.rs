//! Reads from an action's record what it changed in the wallet's tokens, positions and debts.

use std::collections::{BTreeMap, HashSet};

use alloy_primitives::{Address, I256, Selector, U256};
use bardo_tools_core::plan::{Effect, Kind, OtherChange, Probe, Quantity, Tally};
use bardo_tools_core::{Decimal, Token};
use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::ledger::LedgerEntry;
use bardo_tools_runtime::rehearsal::{Gauge, change_of};

use super::{fees, restaking};

/// Something that a wallet has or owes on one chain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Holding {
    /// A token. The native coin counts as its wrapped form.
    Token(Address),
    /// The NFT with this contract and id.
    Nft(Address, U256),
    /// The wallet's only position in this contract.
    Stake(Address),
    /// The withdrawal with this number, in this contract's queue.
    Queued(Address, U256),
    /// Whatever a probe reads. Its label is left out.
    Probed(Probe),
}

/// One change in one holding.
#[derive(Clone, Debug)]
pub(super) struct Flow {
    /// `None` if it is not known which, or if it is not the wallet's.
    pub(super) holding: Option<Holding>,
    pub(super) change: Change,
    /// What the change is worth in USD, if it has a price.
    pub(super) usd: Option<Decimal>,
    pub(super) is_debt: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Change {
    /// So many units arrive, or none if they cannot be counted.
    Adds(Decimal),
    /// So many units leave. If the holding `rebases`, it may have grown since it was booked.
    Takes { units: Decimal, rebases: bool },
    /// A probe read these sizes, in the units of this view function.
    Resizes { before: Decimal, after: Decimal, by: Selector },
    /// All of it leaves.
    Ends,
}

/// As much of an action as the books need.
#[derive(Debug, Default)]
pub(super) struct Entry {
    /// The chain's time, to within the plan's few minutes.
    pub(super) time: u64,
    pub(super) flows: Vec<Flow>,
    /// Whether it only hands things to another account or chain, which gains and loses nothing.
    pub(super) is_transfer: bool,
    /// The accounts at lenders that it acts on, each named by the probe of its health factor.
    pub(super) lenders: Vec<Holding>,
    /// Those of them whose health factor it does not change.
    pub(super) unmoved: Vec<Holding>,
    /// When what it buys becomes worthless.
    pub(super) expiry: Option<u64>,
}

impl Flow {
    pub(super) fn new(holding: Holding, change: Change, usd: Option<Decimal>) -> Self {
        Self { holding: Some(holding), change, usd, is_debt: false }
    }

    /// Whether the holding grows.
    pub(super) fn adds(&self) -> bool {
        match &self.change {
            Change::Adds(_) => true,
            Change::Resizes { before, after, .. } => after > before,
            Change::Takes { .. } | Change::Ends => false,
        }
    }
}

impl Entry {
    pub(super) fn of(action: &LedgerEntry, chain: Option<&ChainSpec>) -> Self {
        let (plan, record) = (&action.plan, Record::of(action));
        let pays_others = plan.recipients().next().is_some();
        let mut entry = Self {
            time: plan.deadline,
            flows: [record.tokens(chain), record.positions(), restaking::claims(&record)].concat(),
            is_transfer: matches!(plan.kind(), Kind::Crossing(_))
                || pays_others && plan.trades.is_empty(),
            expiry: plan.details["expiry"].as_u64().filter(|_| action.tool == "pendle_buy_yt"),
            ..Self::default()
        };
        for effect in &plan.effects {
            let Effect::Health { probe } = effect else { continue };
            entry.lenders.push(probed(probe));
            let is_unmoved = change_in(&action.expected, probe).is_none();
            entry.unmoved.extend(is_unmoved.then(|| probed(probe)));
        }
        entry
    }
}

/// An action, and what was measured of it.
pub(super) struct Record<'a> {
    pub(super) action: &'a LedgerEntry,
    /// The rehearsal of a confirmed action that could not be fully measured once it was mined.
    stand_in: Option<&'a Tally>,
}

impl<'a> Record<'a> {
    fn of(action: &'a LedgerEntry) -> Self {
        let is_unmeasured = action.confirmed && !action.actual.verified;
        let stand_in = is_unmeasured.then_some(&action.expected);
        Self { action, stand_in }
    }

    pub(super) fn value(&self, quantities: &[Quantity]) -> Option<Decimal> {
        self.action.prices.total(quantities.iter().copied())
    }

    /// What a probe read before the action and after it, if that changed.
    pub(super) fn sizes(&self, probe: &Probe) -> Option<(Decimal, Decimal)> {
        let change =
            change_in(&self.action.actual, probe).or_else(|| change_in(self.stand_in?, probe))?;
        let (before, after) = (change.before.parse().ok()?, change.after.parse().ok()?);
        (before != after).then_some((before, after))
    }

    fn tokens(&self, chain: Option<&ChainSpec>) -> Vec<Flow> {
        let wrapped = chain.and_then(|chain| Some(*chain.wrapped.as_ref()?.address));
        let rebasing = chain.and_then(|chain| chain.find_contract("lido_steth"));
        let rehearsed = self.stand_in.iter().flat_map(|tally| &tally.balance_changes);
        let (mut seen, mut net) = (HashSet::new(), BTreeMap::new());
        for change in self.action.actual.balance_changes.iter().chain(rehearsed) {
            let (account, token) = (*change.account, *change.token);
            if seen.insert((account, token)) {
                let counted_as = wrapped.filter(|_| token == Token::NATIVE).unwrap_or(token);
                let (_, sum) = net.entry((account, counted_as)).or_insert((token, I256::ZERO));
                *sum = sum.saturating_add(change.amount.raw.parse().unwrap_or_default());
            }
        }
        net.retain(|_, (_, sum)| !sum.is_zero());
        let flows = net.into_iter().map(|((account, counted_as), (token, sum))| {
            let raw = sum.unsigned_abs();
            let units = Decimal::scaled(raw, 0);
            let change = match sum.is_negative() {
                true => Change::Takes { units, rebases: rebasing == Some(token) },
                false => Change::Adds(units),
            };
            let holding =
                (account == self.action.plan.wallet).then_some(Holding::Token(counted_as));
            // A reward without a price costs nothing, and counts when it is sold.
            let is_reward =
                |it: &Effect| matches!(it, Effect::Collects { token: of, .. } if *of == token);
            let free = self.action.plan.effects.iter().any(is_reward).then(Decimal::default);
            let usd = self.value(&[Quantity { token, raw }]).or(free);
            Flow { holding, change, usd, is_debt: false }
        });
        flows.collect()
    }

    fn positions(&self) -> Vec<Flow> {
        let (earned, is_done) = (fees::of(&self.action.plan), self.action.confirmed);
        // Fees are income, so a position of unknown cost is taken to have cost its principal.
        let given = |nft: Option<(Address, U256)>, worth| {
            let fees =
                earned.iter().find(|(of, _)| Some(*of) == nft).map_or(&[][..], |(_, fees)| fees);
            Some(self.value(worth)? - self.value(fees)?)
        };
        let mut minted = self.action.landed.iter().filter_map(|(gauge, change)| match gauge {
            Gauge::Nft(collection, id) if change.is_positive() => {
                Some(Holding::Nft(*collection, *id))
            }
            _ => None,
        });
        let (mut flows, mut seen, mut queued) = (Vec::new(), HashSet::new(), 0);
        for effect in &self.action.plan.effects {
            flows.extend(match effect {
                Effect::GetsNft { worth, .. } => {
                    let (holding, change) = (minted.next(), Change::Adds(Decimal::default()));
                    let usd = self.value(worth);
                    (is_done || holding.is_some()).then_some(Flow {
                        holding,
                        change,
                        usd,
                        is_debt: false,
                    })
                }
                Effect::GivesNft { collection, id, worth, .. } => {
                    let has_left =
                        change_of(&self.action.landed, &Gauge::Nft(*collection, *id)).is_negative();
                    (is_done || has_left).then(|| {
                        Flow::new(
                            Holding::Nft(*collection, *id),
                            Change::Ends,
                            given(Some((*collection, *id)), worth),
                        )
                    })
                }
                Effect::Resizes { at_least, worth, .. }
                    if at_least.is_zero() || worth.is_empty() =>
                {
                    None
                }
                Effect::Resizes { probe, worth, .. } if restaking::is_queue(probe) => {
                    restaking::queue_flow(self, probe, worth, &mut queued)
                }
                Effect::Resizes { probe, nft, worth, at_least } => {
                    let usd = given(nft.filter(|_| at_least.is_negative()), worth);
                    let nft = nft.map(|(collection, id)| Holding::Nft(collection, id));
                    self.resized(nft.unwrap_or_else(|| holding_of(probe)), probe, usd)
                }
                // A loop declares one deposit and one debt many times over.
                Effect::Holds { probe, token, .. } | Effect::Owes { probe, token, .. }
                    if seen.insert(probe) =>
                {
                    let gauge = Gauge::Probe(probe.clone());
                    let change = match change_of(&self.action.landed, &gauge) {
                        I256::ZERO => change_of(&self.action.at_worst, &gauge),
                        measured => measured,
                    };
                    let usd = self.value(&[Quantity { token: *token, raw: change.unsigned_abs() }]);
                    let is_debt = matches!(effect, Effect::Owes { .. });
                    self.resized(holding_of(probe), probe, usd).map(|flow| Flow { is_debt, ..flow })
                }
                _ => None,
            });
        }
        flows
    }

    fn resized(&self, holding: Holding, probe: &Probe, usd: Option<Decimal>) -> Option<Flow> {
        let (before, after) = self.sizes(probe)?;
        let by = probe.calldata.first_chunk().map_or(Selector::ZERO, Selector::from);
        Some(Flow::new(holding, Change::Resizes { before, after, by }, usd))
    }
}

fn change_in<'a>(tally: &'a Tally, probe: &Probe) -> Option<&'a OtherChange> {
    tally.other_changes.iter().find(|change| change.what == probe.label)
}

fn holding_of(probe: &Probe) -> Holding {
    restaking::stake(probe).map_or_else(|| probed(probe), Holding::Stake)
}

fn probed(probe: &Probe) -> Holding {
    Holding::Probed(Probe { label: String::new(), ..probe.clone() })
}
