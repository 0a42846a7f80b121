//! The catalog's tools about the write pipeline and the owner's settings. They live here, not in a
//! family, so that no other crate can name those and get them from a context.

mod actions;
mod bootstrap;
mod delegation;
mod limits;
mod wallet;

use std::sync::Arc;

use bardo_tools_core::argument::in_range;
use bardo_tools_core::{Result, ToolContext};

pub(crate) use self::bootstrap::Household;
use crate::write::{Page, Pipeline};

const MAX_PAGE: u32 = 200;

/// The service behind these tools.
pub(crate) struct Writes(pub(crate) Arc<Pipeline>);

fn pipeline(ctx: &ToolContext) -> Result<&Arc<Pipeline>> {
    Ok(&ctx.service::<Writes>()?.0)
}

fn page(limit: u32, before: Option<u64>) -> Result<Page> {
    Ok(Page { before, limit: in_range("limit", limit, 1..=MAX_PAGE)? })
}

/// The `before` of the next page, if this one is full.
fn next_before(positions: impl ExactSizeIterator<Item = u64>, page: Page) -> Option<u64> {
    let is_full = positions.len() == page.limit as usize;
    positions.last().filter(|oldest| is_full && *oldest > 1)
}
