//! The tools.

mod archive;
mod consolidation;
mod episodes;
mod executions;
mod insights;
mod named;

use bardo_tools_runtime::prelude::*;

pub use self::archive::*;
pub use self::consolidation::*;
pub use self::episodes::*;
pub use self::executions::*;
pub use self::insights::*;
pub use self::named::*;
use crate::Entry;
pub use crate::search::Recalled;
use crate::search::search;
use crate::shelves::Grimoire;

const MAX_RESULTS: u32 = 100;

/// The best matches for a query, or without one the newest `count` entries.
async fn recall(
    grimoire: &mut Grimoire,
    shelves: &[String],
    query: Option<&str>,
    count: u32,
) -> Result<Vec<Entry>> {
    match query.filter(|query| !query.trim().is_empty()) {
        Some(query) => search(grimoire, shelves, query).await,
        None => grimoire.newest(shelves, 0, count).await,
    }
}
