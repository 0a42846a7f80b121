//! What an example needs before it can run: an allowed address, a position, an id.
//!
//! A family adds a file with a `set` function, and a line to each of the two lists below. `set` is
//! called for every tool, and does nothing for those that are not its own.

mod actions;
mod approvals;
mod data;
mod intel;
mod lp;
mod memory;
mod orders;
mod streams;
mod vaults;
mod wallet;

use super::scene::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    actions::set(scene).await;
    approvals::set(scene).await;
    intel::set(scene).await;
    lp::set(scene).await;
    memory::set(scene).await;
    orders::set(scene).await;
    streams::set(scene).await;
    data::set(scene).await;
    vaults::set(scene).await;
    wallet::set(scene).await;
}
