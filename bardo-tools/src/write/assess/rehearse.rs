//! Step 2: runs a script on a copy of the chain, and holds it to the plan's declared effects.

use alloy_primitives::{Bytes, I256};
use bardo_tools_core::{Code, Result};
use bardo_tools_runtime::View;
use bardo_tools_runtime::rehearsal::{
    Gauge, Reading, Rehearsal, SentCall, Simulated, StateOverride,
};
use futures_util::future::try_join3;

use super::{Bounds, Case, fills, health};
use crate::write::lane::Reissue;
use crate::write::script::{Role, Script};

const REHEARSAL_REVERTED: Code = Code::new("EXECUTION_REHEARSAL_REVERTED");
const TOO_MANY_STEPS: Code = Code::new("VALIDATION_TOO_MANY_STEPS");

/// Each transaction waits for a block, so a longer script could not meet any deadline.
const MAX_TRANSACTIONS: usize = 200;

/// A script, and how its rehearsal went.
#[derive(Debug, Default)]
pub(in crate::write) struct Performance {
    pub(super) script: Script,
    pub(super) on_top_of_others: bool,
    pub(super) readings: Vec<Reading>,
    /// The gas and the calldata of each call.
    pub(super) calls: Vec<(u64, Bytes)>,
}

impl Performance {
    /// The gas that its first call used.
    pub(in crate::write) fn first_gas(&self) -> u64 {
        self.calls.first().map_or(0, |(gas, _)| *gas)
    }

    pub(super) fn changes(&self) -> Vec<(Gauge, I256)> {
        let change = |reading: &Reading| {
            Some((reading.gauge.clone(), reading.change().filter(|c| !c.is_zero())?))
        };
        self.readings.iter().filter_map(change).collect()
    }
}

/// Writes the plan's script and rehearses it, on top of what its lane has not had mined yet.
pub(super) async fn whole_plan(case: Case<'_>, bounds: &Bounds) -> Result<Performance> {
    let Case { plan, view, actor, lane, .. } = case;
    if let Some(replacement) = &plan.replaces {
        // The call was rehearsed for its own action. Here it must only still go through.
        let Reissue { call, needs_owner, .. } =
            Reissue::of(replacement, lane, view, actor.sender()).await?;
        if needs_owner && !case.by_owner {
            return Err(Code::FORBIDDEN.error("Only the owner can cancel this transaction."));
        }
        let gas = view.estimate_gas(&call).await?;
        return Ok(Performance { calls: vec![(gas, call.call.data)], ..Performance::default() });
    }
    let is_in_flight =
        lane.iter().flat_map(|action| &action.progress.txs).any(|tx| tx.is_in_flight());
    let next_nonce = if is_in_flight { view.nonce(actor.sender()).await? } else { 0 };
    let earlier = lane.iter().map(|action| action.outstanding(view.spec(), actor, next_nonce));
    let earlier = earlier.collect::<Result<Vec<_>>>()?.concat();
    let script = Script::write(view, plan, actor, &earlier).await?;
    match script.ops.iter().filter(|op| op.is_expected()).count() {
        0 => Err(Code::NOTHING_TO_DO.error("There is nothing to send.")),
        1..=MAX_TRANSACTIONS => perform(case, bounds, script, 0, earlier, &[]).await,
        _ => Err(TOO_MANY_STEPS
            .error(format!("This takes over {MAX_TRANSACTIONS} transactions. Do less at once."))),
    }
}

/// Rehearses a script from op number `from`, after which the earlier ops have `landed`.
pub(in crate::write) async fn perform(
    case: Case<'_>,
    bounds: &Bounds,
    script: Script,
    from: usize,
    earlier: Vec<SentCall>,
    landed: &[(Gauge, I256)],
) -> Result<Performance> {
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
    let (rehearsed, trace, unprobed) =
        try_join3(view.rehearse(whole.clone()), trace, without_probes(view, &whole)).await?;

    if let Some((failed, op)) = rehearsed.calls.iter().zip(ops).find(|(call, _)| !call.success) {
        let label = &op.label;
        let error = REHEARSAL_REVERTED.error(format!(
            "\"{label}\" fails in the rehearsal, so it was not signed. {}",
            shortfall(bounds, &rehearsed.readings)
                .unwrap_or_else(|| "If the price has moved, make a new preview.".into())
        ));
        let error = match op.role {
            Role::Step { index, .. } => plan.steps[index].obstacle.clone().unwrap_or(error),
            _ => error,
        };
        let error = match actor.sender() == plan.wallet {
            true => error,
            false => {
                error.followed_by("The delegation may forbid it: see `wallet_get_delegation`.")
            }
        };
        return Err(failed
            .failure_reason()
            .into_iter()
            .fold(error, |error, reason| error.with_outside_text(&reason)));
    }
    bounds.check(&script, &rehearsed.readings, landed)?;
    health::check(case, bounds, &rehearsed.readings, &trace)?;
    let gas = unprobed.unwrap_or(rehearsed.calls).into_iter().map(|call| call.gas_used);
    let calls = gas.zip(calldata).collect();
    Ok(Performance { script, on_top_of_others, readings: rehearsed.readings, calls })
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

/// The commonest cause of a revert, which tokens rarely put into words.
fn shortfall(bounds: &Bounds, readings: &[Reading]) -> Option<String> {
    readings.iter().find_map(|Reading { gauge, before, .. }| {
        let (held, needed) = (
            (*before)?,
            bounds.get(gauge).filter(|bound| bound.worst.is_negative())?.worst.unsigned_abs(),
        );
        (held < needed).then(|| format!("It needs up to {needed} units, but {gauge} is {held}."))
    })
}
