//! Step 2: runs a script on a copy of the chain, and holds it to the plan's declared effects.

use alloy_primitives::{Bytes, I256, U256};
use bardo_tools_core::plan::Replacement;
use bardo_tools_core::{Code, Error, Result, Token};
use bardo_tools_runtime::View;
use bardo_tools_runtime::chain::is_price_move;
use bardo_tools_runtime::rehearsal::{
    Gauge, PRICE_MOVED, Reading, Rehearsal, SentCall, Simulated, StateOverride, change_of, signed,
};
use futures_util::future::{try_join_all, try_join4};

use super::{Case, fills, health, write_script};
use crate::action::Action;
use crate::appraisal::{Bound, Bounds, Op, Role, Script};
use crate::lane::{self, Reissue};

const REHEARSAL_REVERTED: Code = Code::new("EXECUTION_REHEARSAL_REVERTED");
const TOO_MANY_STEPS: Code = Code::new("VALIDATION_TOO_MANY_STEPS");

/// Each transaction waits for a block, so a longer script could not meet any deadline.
const MAX_TRANSACTIONS: usize = 200;

/// A script, and how its rehearsal went.
#[derive(Debug, Default)]
pub(crate) struct Simulation {
    pub(super) script: Script,
    pub(super) on_top_of_others: bool,
    pub(super) readings: Vec<Reading>,
    /// The gas and the calldata of each call.
    pub(super) calls: Vec<(u64, Bytes)>,
}

impl Simulation {
    /// The gas that its first call used.
    pub(crate) fn first_gas(&self) -> u64 {
        self.calls.first().map_or(0, |(gas, _)| *gas)
    }

    /// What each of the plan's gauges read before its calls, if any of them leaves no log.
    pub(crate) fn baseline(&self, bounds: &Bounds) -> Vec<Option<U256>> {
        let before =
            |bound: &Bound| self.readings.iter().find(|it| it.gauge == bound.gauge)?.before;
        let is_needed = bounds.iter().any(|bound| bound.leaves_no_log() && before(bound).is_some());
        bounds.iter().filter(|_| is_needed).map(before).collect()
    }

    pub(super) fn changes(&self) -> Vec<(Gauge, I256)> {
        let change = |reading: &Reading| {
            Some((reading.gauge.clone(), reading.change().filter(|c| !c.is_zero())?))
        };
        self.readings.iter().filter_map(change).collect()
    }
}

/// Writes the plan's script and rehearses it, on top of what goes before it in its lane.
pub(super) async fn whole_plan(case: Case<'_>, bounds: &Bounds, exit: bool) -> Result<Simulation> {
    let Case { plan, view, actor, .. } = case;
    if let Some(replacement) = plan.replacement() {
        return reissue(case, replacement).await;
    }
    let is_in_flight = case.ahead(exit).flat_map(|it| &it.progress.txs).any(|tx| tx.is_in_flight());
    let next_nonce = if is_in_flight { view.nonce(actor.sender()).await? } else { 0 };
    let earlier = case.ahead(exit).map(|action| outstanding(case, action, next_nonce));
    let earlier = earlier.collect::<Result<Vec<_>>>()?.concat();
    let script = write_script(view, plan, actor, &earlier).await?;
    match script.ops.iter().filter(|op| op.is_expected()).count() {
        0 => Err(Code::NOTHING_TO_DO.error("There is nothing to send.")),
        1..=MAX_TRANSACTIONS => simulate(case, bounds, script, 0, earlier, &[]).await,
        _ => Err(TOO_MANY_STEPS
            .error(format!("This takes over {MAX_TRANSACTIONS} transactions. Do less at once."))),
    }
}

/// Rehearses a script from op number `from`, after which the earlier ops have `landed`.
pub(crate) async fn simulate(
    case: Case<'_>,
    bounds: &Bounds,
    script: Script,
    from: usize,
    earlier: Vec<SentCall>,
    landed: &[(Gauge, I256)],
) -> Result<Simulation> {
    let Case { plan, view, actor, .. } = case;
    let (mut ops, mut calls) = (Vec::new(), Vec::new());
    for op in script.ops[from..].iter().filter(|op| op.is_expected()) {
        let filled = fills::foresee(case, op.clone(), &earlier, &calls, landed).await?;
        calls.extend(actor.send(view.spec(), filled.calls)?);
        ops.resize(calls.len(), op);
    }
    let on_top_of_others = !earlier.is_empty();
    let calldata: Vec<Bytes> = calls.iter().map(|sent| sent.call.data.clone()).collect();
    let gauges = bounds.gauges(&script);
    let whole = Rehearsal { wallet: plan.wallet, earlier, calls, gauges, ..Rehearsal::default() };
    let trace = health::trace(case, bounds, &whole.earlier, &whole.calls);
    let tokens = try_join_all(bounds.iter().filter_map(|it| Some(view.token_if_any(it.token?))));
    let (rehearsed, trace, unprobed, tokens) =
        try_join4(view.rehearse(whole.clone()), trace, without_probes(view, &whole), tokens)
            .await?;
    let tokens: Vec<_> = tokens.into_iter().flatten().collect();

    if let Some((failed, op)) = rehearsed.calls.iter().zip(ops).find(|(call, _)| !call.success) {
        let error =
            explain(case, op, failed, shortfall(bounds, &rehearsed.readings, landed, &tokens));
        return Err(failed
            .failure_reason()
            .iter()
            .fold(error, |error, why| error.with_outside_text(why)));
    }
    bounds.check(&script, &rehearsed.readings, landed, &tokens)?;
    health::check(case, bounds, &rehearsed.readings, &trace)?;
    let gas = unprobed.unwrap_or(rehearsed.calls).into_iter().map(|call| call.gas_used);
    let calls = gas.zip(calldata).collect();
    Ok(Simulation { script, on_top_of_others, readings: rehearsed.readings, calls })
}

/// The calls on their own, if a probe may change state: one that has a market accrue does work that
/// the first call must pay for once it is mined.
async fn without_probes(view: &View, whole: &Rehearsal) -> Result<Option<Vec<Simulated>>> {
    let Rehearsal { earlier, calls, gauges, .. } = whole;
    if !gauges.iter().any(|gauge| matches!(gauge, Gauge::Probe(probe) if probe.ratio.is_some())) {
        return Ok(None);
    }
    let mut all = view.simulate(&[&earlier[..], calls].concat(), StateOverride::default()).await?;
    Ok(Some(all.split_off(earlier.len())))
}

/// Why an op failed, by the most certain of the signs.
fn explain(
    Case { plan, actor, .. }: Case<'_>,
    op: &Op,
    failed: &Simulated,
    shortfall: Option<String>,
) -> Error {
    let fails = format!("\"{}\" fails in the rehearsal, so it was not signed.", op.label);
    let obstacle = if let Role::Step { index, .. } = op.role {
        plan.steps[index].obstacle.clone()
    } else {
        None
    };
    if is_price_move(&failed.data) {
        return PRICE_MOVED.error(format!(
            "{fails} The price has moved by more than its slippage. Make a new preview."
        ));
    }
    let error = obstacle.unwrap_or_else(|| {
        let cause = shortfall.as_deref().unwrap_or("If the price has moved, make a new preview.");
        REHEARSAL_REVERTED.error(format!("{fails} {cause}"))
    });
    match actor.sender() == plan.wallet {
        true => error,
        false => error.followed_by("The delegation may forbid it: see `wallet_get_delegation`."),
    }
}

/// A lack of balance: the commonest cause of a revert, and one that tokens rarely put into words.
fn shortfall(
    bounds: &Bounds,
    readings: &[Reading],
    landed: &[(Gauge, I256)],
    tokens: &[Token],
) -> Option<String> {
    readings.iter().find_map(|Reading { gauge, before, .. }| {
        let is_token =
            |bound: &&Bound| matches!(gauge, Gauge::Balance { .. }) && bound.token.is_some();
        let (bound, held) = (bounds.get(gauge).filter(is_token)?, signed((*before)?));
        let needed = change_of(landed, gauge).saturating_sub(bound.worst);
        let [more, less] = [needed, held].map(|raw| bound.show(raw, tokens));
        (held < needed).then(|| format!("It needs up to {more}, and the wallet has {less}."))
    })
}

/// The call of a replacement was rehearsed for its own action. Here it must only still go through.
async fn reissue(case: Case<'_>, replacement: &Replacement) -> Result<Simulation> {
    let (view, from) = (case.view, case.actor.sender());
    let reissue = Reissue::requested(replacement, case.lane, view.now(), view.nonce(from).await?)?;
    let is_protected = lane::original(replacement, case.lane)
        .is_some_and(|(_, action, tx)| action.by_owner || action.is_cleanup(tx));
    if is_protected && !case.by_owner && !matches!(replacement, Replacement::SpeedUp(_)) {
        return Err(Code::FORBIDDEN.error("Only the owner can cancel this transaction."));
    }
    let sent = SentCall { from, call: reissue.call };
    Ok(Simulation {
        calls: vec![(view.estimate_gas(&sent).await?, sent.call.data)],
        ..Simulation::default()
    })
}

/// The calls of an earlier action that are still to be mined if all goes well. A transaction below
/// `next_nonce` is in the chain's state already, even if its receipt has not been seen.
fn outstanding(case: Case<'_>, action: &Action, next_nonce: u64) -> Result<Vec<SentCall>> {
    if action.is_replacement() {
        return Ok(Vec::new());
    }
    let (progress, failed) = (&action.progress, action.has_failed());
    let in_flight = progress.txs.iter().filter(|tx| tx.is_in_flight() && tx.nonce >= next_nonce);
    let sent = in_flight.map(|tx| SentCall { from: action.sender, call: tx.latest().call.clone() });
    let mut calls: Vec<_> = sent.collect();
    for op in action.ops().iter().skip(progress.cursor).filter(|_| !progress.done) {
        if if failed { op.is_cleanup() } else { op.is_expected() } {
            calls.extend(case.actor.send(case.view.spec(), op.calls.clone())?);
        }
    }
    Ok(calls)
}
