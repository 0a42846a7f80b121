//! How a family vouches for a deposit in its bridge, whose far side no rehearsal can see.

use bardo_tools::plan::{Crossing, OtherChange};
use bardo_tools::{Plan, Result, ToolContext};
use futures_util::future::BoxFuture;

use crate::View;

/// Every linked bridge. The pipeline refuses a deposit that none of them knows.
#[linkme::distributed_slice]
pub static BRIDGES: [CheckDeposit];

/// Decodes the plan's one step, holds each field to the crossing, and describes the payment on the
/// far chain. `None` if the step is no deposit in this bridge.
pub type CheckDeposit = for<'a> fn(
    &'a ToolContext,
    &'a View,
    &'a Plan,
    &'a Crossing,
) -> BoxFuture<'a, Result<Option<OtherChange>>>;
