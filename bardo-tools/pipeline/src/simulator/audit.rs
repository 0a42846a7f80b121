//! Holds what the store says to what the chain did.

use super::World;
use super::callers::{MAX_FEE, number};
use super::chain::{Effect, hash_of};
use super::store::BUDGET;
use crate::action::{Action, State};
use crate::appraisal::Role;

pub(super) fn never_ends(world: &World) -> String {
    let pending = world.store.rows.iter().filter(|action| action.is_pending());
    let progress: Vec<_> = pending.map(|action| (&action.id, &action.progress)).collect();
    format!("never ends: the chain waits for nonce {}, and {progress:?}", world.chain.nonce())
}

pub(super) fn check(world: &mut World) -> Result<(), String> {
    let World { chain, store, dice, .. } = world;
    let mut steps_run = vec![Vec::new(); store.rows.len()];
    for effect in chain.effects() {
        if let Effect::Step(action, op) = effect {
            steps_run[action].insert(0, op);
        }
    }
    let stored =
        store.rows.iter().flat_map(|action| &action.progress.txs).flat_map(|tx| &tx.attempts);
    let stored: std::collections::BTreeSet<_> = stored.map(|attempt| attempt.hash).collect();
    for included in &chain.mined {
        let signed = chain.signed[included.id];
        if signed.effect != Effect::Foreign && !stored.contains(&hash_of(included.id)) {
            return Err(format!("ran though it is not stored: {signed:?}"));
        } else if signed.effect != Effect::Foreign && signed.max_fee > MAX_FEE {
            return Err(format!("over the fee limit: {signed:?}"));
        }
    }

    for (action, ran) in store.rows.iter().zip(&steps_run) {
        let (number, warns) = (number(action), !action.warnings().is_empty());
        let is_voided = || chain.effects().any(|effect| effect == Effect::VoidOrder(number));
        let is_posted = chain.posted.contains(&number);
        let fault = match action.state {
            _ if ran.windows(2).any(|pair| pair[0] >= pair[1]) => "ran twice, or out of order",
            _ if *ran != recorded_steps(action) => "ledger: it lists other steps than ran",
            State::Confirmed if *ran != all_steps(action) => "confirmed, though a step did not run",
            State::Confirmed if action.plan.order().is_some() && !is_posted => {
                "confirmed, but not posted"
            }
            State::Refused if !ran.is_empty() => "ran though it was refused",
            _ if chain.is_approved(number) && !warns => "approval left",
            state if state != State::Confirmed && is_posted && !is_voided() && !warns => {
                "order left"
            }
            _ => {
                dice.count(action.state.name());
                if action.progress.warnings.iter().any(|warning| warning.contains("exit")) {
                    dice.count("exit went first");
                }
                continue;
            }
        };
        return Err(format!("{fault}: steps {ran:?} of action {number}, {:?}", action.progress));
    }

    // A write that a reorganisation brings back after it has failed had given up its budget.
    let spent = store.rows.iter().zip(&steps_run).filter(|(action, ran)| {
        !action.appraisal.exit && !ran.is_empty() && !store.revived.contains(&number(action))
    });
    match spent.count() {
        spent if spent > BUDGET => Err(format!("over budget: {spent} writes ran, of {BUDGET}")),
        _ => Ok(()),
    }
}

fn all_steps(action: &Action) -> Vec<usize> {
    (0..action.ops().len())
        .filter(|op| matches!(action.ops()[*op].role, Role::Step { .. }))
        .collect()
}

fn recorded_steps(action: &Action) -> Vec<usize> {
    let (all, txs) = (all_steps(action), &action.progress.txs);
    txs.iter()
        .filter(|tx| tx.succeeded())
        .filter_map(|tx| tx.op)
        .filter(|op| all.contains(op))
        .collect()
}
