//! The tools of the vault category.

pub mod history;
pub mod performance;
pub mod safety;
pub mod state;
pub mod writes;

use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::price::{self, NO_PRICE, Price};

pub use crate::moves::Operation;

/// A token's price, if any source has one.
async fn price_of(ctx: &ToolContext, view: &View, token: &Token) -> Result<Option<Price>> {
    match price::usd(ctx, view, token).await {
        Err(error) if error.is(NO_PRICE) => Ok(None),
        price => price.map(Some),
    }
}
