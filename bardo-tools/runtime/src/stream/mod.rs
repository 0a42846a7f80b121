//! Subscriptions to a chain, all served by one poll of its node.
//!
//! A streaming tool ends in a call of [`logs`], [`sample`] or [`watch`]. Order, reorgs, outages and
//! slow readers are dealt with here.
//!
//! ```
//! # extern crate bardo_tools_core as bardo_tools;
//! use bardo_tools_runtime::prelude::*;
//!
//! /// Report the base fee, in wei, whenever it changes.
//! #[tool(category = Streaming, write = false)]
//! async fn stream_base_fee(
//!     ctx: &ToolContext,
//!     /// The chain's name or id.
//!     chain: Option<ChainRef>,
//! ) -> Result<Subscription<String>> {
//!     let view = ctx.view(chain).await?;
//!     let read = |_, view: View| async move { Ok(view.block().base_fee.to_string()) };
//!     stream::sample(ctx, &view, read, String::ne).await
//! }
//! ```

mod follower;
mod interest;
mod member;
mod polled;
mod quota;
mod trail;
mod watchers;

use std::ops::RangeInclusive;

use bardo_tools::{Result, Subscription, ToolContext, Update};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

pub use self::interest::Interest;
use self::member::Delivery;
pub use self::polled::{Page, Subscriber, Subscriptions};
pub use self::watchers::{logs, sample};
use crate::history::Record;
use crate::{View, budget};

/// Updates that may wait for their reader. While so many do, the chain goes on without it.
const BACKLOG: usize = 1_000;

/// Turns the progress of a chain into events.
pub trait Watcher: Send + 'static {
    /// What it reports.
    type Event: Send + 'static;

    /// What it must be told of. Asked once.
    fn interest(&self) -> Interest;

    /// The events of one step, oldest first, each with its block. An error in the first step fails
    /// the call, and a later one is reported as a gap.
    fn step(&mut self, step: Step) -> impl Future<Output = Result<Vec<(u64, Self::Event)>>> + Send;
}

/// How far a chain has come since a [`Watcher`] last heard.
#[derive(Debug)]
pub struct Step {
    /// The chain at its new head.
    pub view: View,
    /// The new logs that the watcher asked for, oldest first.
    pub logs: Vec<Record>,
    /// Whether what the watcher remembers is void: at first, and after a reorg or a gap.
    pub afresh: bool,
    blocks: RangeInclusive<u64>,
}

/// Subscribes `watcher` to the chain of `view`, from the head that it has now.
pub async fn watch<W: Watcher>(
    ctx: &ToolContext,
    view: &View,
    mut watcher: W,
) -> Result<Subscription<W::Event>> {
    let (view, inbox) = follower::join(ctx, view.spec().id, watcher.interest()).await?;
    let (chain, block) = (view.chain_name(), view.block().number);
    let first = Step { view, logs: Vec::new(), afresh: true, blocks: block..=block };
    let first = watcher.step(first).await?;

    let (outbox, mut later) = mpsc::channel(BACKLOG);
    tokio::spawn(budget::inherit(async move {
        tokio::select! {
            () = outbox.closed() => {}
            _ = relay(watcher, inbox, &outbox) => {}
        }
    }));
    let later = stream::poll_fn(move |cx| later.poll_recv(cx));
    Ok(Subscription::new(chain, block, stream::iter(first).map(event).chain(later)))
}

/// Takes each step as it comes, whether or not anyone is reading: a node soon forgets old state.
async fn relay<W: Watcher>(
    mut watcher: W,
    mut inbox: mpsc::Receiver<Delivery>,
    outbox: &mpsc::Sender<Update<W::Event>>,
) -> Option<()> {
    let mut failed = false;
    loop {
        let Delivery { notices, step } = inbox.recv().await?;
        for notice in notices {
            outbox.send(notice.and_then(|_, never| match never {})).await.ok()?;
        }
        let Some(mut step) = step else { continue };
        step.afresh |= failed;
        let (from_block, to_block) = step.blocks.clone().into_inner();
        let events = watcher.step(step).await;
        failed = events.is_err();
        let updates = match events {
            Ok(events) => events.into_iter().map(event).collect(),
            Err(cause) => vec![Update::Gap { from_block, to_block, cause }],
        };
        for update in updates {
            outbox.send(update).await.ok()?;
        }
    }
}

fn event<E>((block, data): (u64, E)) -> Update<E> {
    Update::Event { block, data }
}
