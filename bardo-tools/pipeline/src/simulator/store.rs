//! A store with one lane and one budget, under the same conditions as the real tables.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::callers::{LANE, number};
use crate::action::{Action, State};
use crate::lane::Lane;
use crate::ledger::{RECENT, REORG_WINDOW};

/// How many writes the budget has room for. Each counts for the same.
pub(super) const BUDGET: usize = 45;

#[derive(Default)]
pub(super) struct Store {
    /// Every action, in the order of the commits.
    pub(super) rows: Vec<Arc<Action>>,
    version: i64,
    /// The actions that count against the budget.
    counted: BTreeSet<usize>,
    /// The actions that had failed and given up their budget, until a reorganisation brought them back.
    pub(super) revived: BTreeSet<usize>,
}

impl Store {
    pub(super) fn lane(&self, clock: u64) -> Lane {
        let mut settled = 0;
        let in_view = self.rows.iter().rev().filter(|action| {
            settled += i64::from(action.state.has_sent_and_settled());
            let is_recent = settled <= RECENT && action.state.has_sent_and_settled();
            action.progress.settled_at.is_none_or(|at| is_recent && at + REORG_WINDOW > clock)
        });
        let mut actions: Vec<_> = in_view.cloned().collect();
        actions.reverse();
        Lane::new(LANE, self.version, actions)
    }

    pub(super) fn has_room(&self) -> bool {
        self.counted.len() < BUDGET
    }

    /// False if another process has changed the lane since it was read.
    pub(super) fn save(&mut self, lane: &mut Lane, added: Option<Arc<Action>>) -> bool {
        if lane.version != self.version {
            return false;
        }
        self.rows.extend(added.clone());
        for action in lane.changes().map(|(new, _)| new).chain(&added) {
            let (number, counts) = (number(action), !action.cost().value.is_zero());
            let had_failed = matches!(self.rows[number].state, State::Reverted | State::Replaced);
            if !counts {
                self.counted.remove(&number);
            } else if self.counted.insert(number) && had_failed {
                self.revived.insert(number);
            }
            self.rows[number] = Arc::clone(action);
        }
        self.version += 1;
        lane.saved(added);
        true
    }
}
