//! Where a write tool starts, and how a family vets tokens for the pipeline.

use bardo_tools::plan::Terms;
use bardo_tools::{ChainRef, Plan, Result, Token, ToolContext};
use futures_util::future::BoxFuture;

use crate::{ChainAccess, View};

/// Every linked way to tell that a token would trap or tax its holder. Before a trade, the pipeline
/// runs them on each token that has no price source on the chain's list.
#[linkme::distributed_slice]
pub static TOKEN_CHECKS: [TokenCheck];

/// Fails, with a `SAFETY_` code, if the token is unsafe to trade.
pub type TokenCheck = for<'a> fn(&'a ToolContext, &'a View, &'a Token) -> BoxFuture<'a, Result<()>>;

/// Gives a [`ToolContext`] the means to start a plan.
pub trait Planning {
    /// The chain at its current head, and an empty plan for the wallet with the owner's deadline.
    fn plan(&self, chain: Option<ChainRef>) -> impl Future<Output = Result<(View, Plan)>> + Send;

    /// What the owner's policy allows this call.
    fn terms(&self) -> &Terms;
}

impl Planning for ToolContext {
    async fn plan(&self, chain: Option<ChainRef>) -> Result<(View, Plan)> {
        let (wallet, chain) = (self.wallet()?, self.chain(chain)?);
        let spec = chain.spec();
        spec.check_writable()?;
        let view = chain.current_view().await?;
        let plan = Plan::new(spec.id, wallet, view.now() + self.terms().deadline_seconds);
        Ok((view, plan))
    }

    fn terms(&self) -> &Terms {
        self.call_data().unwrap_or(Terms::DEFAULT)
    }
}
