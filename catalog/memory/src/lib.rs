//! The Grimoire: what an agent did, learned and was told, kept in the store.

extern crate bardo_tools_core as bardo_tools;

mod clusters;
mod entry;
mod figure;
mod id;
mod ledger;
mod search;
mod shelves;
mod terms;
pub mod tools;

pub use crate::entry::{Entry, Kind, Outcome};
pub use crate::figure::{Figure, Figures};
pub use crate::id::EntryId;
