//! Step 6: follows a lane's actions to their end, across restarts, reorganisations and replacements.
//!
//! One turn [observes](observe) what became of the lane's transactions, then [acts](act): it signs
//! the next one, sends one again, or cancels one. A lane has one transaction in flight at a time, so
//! a rejected or lost one never leaves a gap in the nonces.

mod act;
mod landed;
mod next;
mod observe;
mod post;
mod reissue;
mod send;
mod shared_block;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::B256;
use bardo_tools_core::Result;
use bardo_tools_runtime::task::detached;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedMutexGuard, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};

pub(super) use self::act::too_late;
pub(super) use self::reissue::Reissue;
use super::ledger::{Lane, RACED};
use super::{Action, LaneId, Pipeline, Row, State};

const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long a question about an action waits for the chain before the store alone answers it.
const REFRESH_WAIT: Duration = Duration::from_secs(5);

/// This process's work on each lane. Taking turns only saves it from racing itself: correctness
/// rests on the ledger.
#[derive(Debug, Default)]
pub(crate) struct Followers {
    lanes: Mutex<HashMap<LaneId, Arc<Follower>>>,
    /// The lanes that a task is following. It also signals the end of each turn.
    busy: watch::Sender<HashSet<LaneId>>,
}

#[derive(Debug, Default)]
struct Follower {
    turn: Arc<tokio::sync::Mutex<()>>,
    wake: Notify,
    /// The block and the lane's version at which the chain last had nothing new to tell.
    seen: Mutex<Option<(B256, i64)>>,
}

/// The right to work on one lane.
pub(super) struct Turn {
    lane: LaneId,
    _held: OwnedMutexGuard<()>,
}

impl Followers {
    pub(super) async fn turn(&self, lane: LaneId) -> Turn {
        Turn { lane, _held: Arc::clone(&self.of(lane).turn).lock_owned().await }
    }

    fn of(&self, lane: LaneId) -> Arc<Follower> {
        Arc::clone(self.lanes.lock().entry(lane).or_default())
    }
}

impl Pipeline {
    /// Makes sure that a task follows the lane until nothing in it is pending.
    pub(super) fn follow(self: &Arc<Self>, Turn { lane, .. }: Turn) {
        if self.followers.busy.send_if_modified(|busy| busy.insert(lane)) {
            tokio::spawn(Arc::clone(self).keep_following(lane));
        } else {
            self.followers.of(lane).wake.notify_one();
        }
    }

    async fn keep_following(self: Arc<Self>, id: LaneId) {
        let block_time =
            self.chain(id.chain_id).map_or(LONGEST_PAUSE, |chain| chain.spec().block_time);
        let (mut version, mut changed_at) = (None, Instant::now());
        loop {
            let turn = self.followers.turn(id).await;
            let this = Arc::clone(&self);
            // A task of its own, so that even a panic costs one turn and not the follower.
            match detached(async move { this.follow_once(id).await }).await {
                Ok(None) => return self.followers.busy.send_modify(|busy| _ = busy.remove(&id)),
                Ok(latest) if latest == version => {}
                Ok(latest) => (version, changed_at) = (latest, Instant::now()),
                // Another process has taken the turn, which is how replicas share the work.
                Err(error) if error.is(RACED) => changed_at = Instant::now(),
                Err(error) => tracing::warn!(%error, lane = %id, "an action waits"),
            }
            self.followers.busy.send_modify(|_| {});
            drop(turn);
            // The longer nothing has happened, the less often it is worth asking.
            let pause = (changed_at.elapsed() / 4)
                .max(block_time / 100)
                .clamp(Duration::from_millis(5), LONGEST_PAUSE);
            let follower = self.followers.of(id);
            tokio::select! {
                () = sleep(pause) => {}
                () = follower.wake.notified() => changed_at = Instant::now(),
            }
        }
    }

    /// The lane's version after one turn, or `None` if nothing in it is pending.
    async fn follow_once(&self, id: LaneId) -> Result<Option<i64>> {
        let mut lane = self.ledger.lane(id).await?;
        if lane.pending().next().is_some() {
            self.take_turn(&mut lane).await?;
        }
        Ok(lane.pending().next().map(|_| lane.version()))
    }

    async fn take_turn(&self, lane: &mut Lane) -> Result<()> {
        let view = self.observe(lane).await?;
        self.act(lane, &view).await
    }

    /// A committed action as the chain has it now, as far as the chain answers.
    pub(crate) async fn refreshed(self: &Arc<Self>, action: Action) -> Action {
        let never_sent = action.progress.txs.is_empty() && action.state != State::Pending;
        if never_sent || self.chain(action.plan.chain_id).is_err() {
            return action;
        }
        let (this, id) = (Arc::clone(self), action.lane());
        let look = detached(async move {
            let turn = this.followers.turn(id).await;
            let taken = async { this.take_turn(&mut this.ledger.lane(id).await?).await }.await;
            this.follow(turn);
            taken
        });
        if let Ok(Err(error)) = timeout(REFRESH_WAIT, look).await {
            tracing::debug!(%error, action = action.id, "its status comes from the store alone");
        }
        self.find(&action.id).await.unwrap_or(action)
    }

    /// Waits a while for a committed action to settle. Whatever goes wrong, it is then `pending`.
    pub(super) async fn outcome(&self, mut action: Action) -> Action {
        let (mut turns, give_up) =
            (self.followers.busy.subscribe(), Instant::now() + self.commit_wait);
        let was_pending = action.state == State::Pending;
        loop {
            action = self.find(&action.id).await.unwrap_or(action);
            if action.state != State::Pending || Instant::now() >= give_up {
                break;
            }
            let _ = timeout_at(give_up, turns.changed()).await;
        }
        // Another process may have seen it mined, and the next read here must show it all the same.
        if let Some(mined) = action.mined().last().filter(|_| was_pending)
            && let Ok(chain) = self.chain(action.plan.chain_id)
        {
            chain.wrote_in(mined.block);
        }
        action
    }

    /// Takes up every pending action in the store, on the chains that this registry serves.
    pub(crate) async fn recover(self: &Arc<Self>) -> Result<usize> {
        if !self.ledger.store.may_exist() {
            return Ok(0);
        }
        let (mut pending, _damaged) = Row::part(self.ledger.pending().await?);
        pending.retain(|action| {
            self.chain(action.plan.chain_id).is_ok_and(|chain| chain.spec().own_endpoints)
        });
        for lane in pending.iter().map(Action::lane).collect::<HashSet<_>>() {
            self.follow(self.followers.turn(lane).await);
        }
        Ok(pending.len())
    }

    /// Waits, for no longer than a commit does, until nothing is pending. False if something still is.
    pub(crate) async fn drain(&self) -> bool {
        let mut busy = self.followers.busy.subscribe();
        timeout(self.commit_wait, busy.wait_for(HashSet::is_empty)).await.is_ok()
    }
}
