//! Follows a chain's head, with as few requests as a one-second bound allows.

use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{B256, U64, U128};
use bardo_tools::Result;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::time::Instant;

use super::{Link, View};
use crate::task::detached;

/// How long ago a view may last have been the head.
const MAX_AGE: Duration = Duration::from_secs(1);
/// From this age a view is served and checked in the background, so steady callers never wait.
const REFRESH_AGE: Duration = Duration::from_millis(500);
/// No node lags this long: a head that is still below a write by then has been rolled back.
const WRITE_MEMORY: Duration = Duration::from_secs(30);

/// The block that a view reads at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Header")]
pub struct Block {
    /// Its height.
    pub number: u64,
    /// Its hash.
    pub hash: B256,
    /// Its time, in seconds since the Unix epoch.
    pub timestamp: u64,
    /// Its base fee, in wei per gas.
    pub base_fee: u128,
}

/// Only the fields that every chain has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    number: U64,
    hash: B256,
    timestamp: U64,
    base_fee_per_gas: Option<U128>,
}

impl From<Header> for Block {
    fn from(header: Header) -> Self {
        Self {
            number: header.number.to(),
            hash: header.hash,
            timestamp: header.timestamp.to(),
            base_fee: header.base_fee_per_gas.unwrap_or_default().to(),
        }
    }
}

type Fetch = Shared<BoxFuture<'static, Result<View>>>;

#[derive(Debug)]
pub(super) struct Head {
    link: Arc<Link>,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    /// The newest view, and when the request that found it set out.
    latest: Option<(View, Instant)>,
    fetch: Option<Fetch>,
    last_write: Option<(u64, Instant)>,
}

impl State {
    fn floor(&self) -> u64 {
        self.last_write.filter(|(_, at)| at.elapsed() < WRITE_MEMORY).map_or(0, |(block, _)| block)
    }

    /// Keeps the view of a block that is still the head, with all that it has read.
    fn accept(&mut self, link: Arc<Link>, block: Block, asked_at: Instant) -> View {
        let view = match &self.latest {
            Some((view, _)) if view.block().hash == block.hash => view.clone(),
            _ => View::new(link, block),
        };
        if self.latest.as_ref().is_none_or(|(_, at)| *at <= asked_at) {
            self.latest = Some((view.clone(), asked_at));
        }
        view
    }
}

impl Head {
    pub(super) fn new(link: Arc<Link>) -> Self {
        Self { link, state: Arc::default() }
    }

    pub(super) async fn recent(&self) -> Result<View> {
        let fetch = {
            let mut state = self.state.lock();
            let floor = state.floor();
            let usable = (state.latest.as_ref())
                .map(|(view, at)| (view.clone(), at.elapsed()))
                .filter(|(view, age)| *age < MAX_AGE && view.block().number >= floor);
            match usable {
                Some((view, age)) if age < REFRESH_AGE => return Ok(view),
                Some((view, _)) => {
                    drop(self.shared_fetch(&mut state));
                    return Ok(view);
                }
                None => self.shared_fetch(&mut state),
            }
        };
        fetch.await
    }

    pub(super) async fn current(&self) -> Result<View> {
        let fetch = self.new_fetch(&mut self.state.lock());
        fetch.await
    }

    pub(super) fn wrote_in(&self, block: u64) {
        let mut state = self.state.lock();
        state.last_write = Some((block.max(state.floor()), Instant::now()));
        // A request under way may have set out before the write.
        state.fetch = None;
    }

    pub(super) fn rolled_back(&self) {
        *self.state.lock() = State::default();
    }

    fn shared_fetch(&self, state: &mut State) -> Fetch {
        // A fetch clears itself before it ends, unless its runtime was shut down.
        let under_way = state.fetch.clone().filter(|fetch| fetch.clone().now_or_never().is_none());
        under_way.unwrap_or_else(|| self.new_fetch(state))
    }

    fn new_fetch(&self, state: &mut State) -> Fetch {
        let (link, shared, floor) =
            (Arc::clone(&self.link), Arc::clone(&self.state), state.floor());
        let seen = state.latest.as_ref().map_or(0, |(view, _)| view.block().number);
        let fetch = FutureExt::shared(detached(async move {
            let asked_at = Instant::now();
            let block = latest(&link, floor, seen).await;
            let mut state = shared.lock();
            state.fetch = None;
            Ok(state.accept(link, block?, asked_at))
        }));
        state.fetch.insert(fetch).clone()
    }
}

/// A head below one already `seen` is a lagging node of a pool, or a rollback. Asking twice more
/// nearly always tells which, and is harmless when it doesn't.
async fn latest(link: &Link, floor: u64, seen: u64) -> Result<Block> {
    let ask = || link.node.latest_block(|block: &Block| block.number >= floor);
    let mut block = ask().await?;
    for _ in 0..2 {
        if block.number < seen {
            block = ask().await?;
        }
    }
    Ok(block)
}
