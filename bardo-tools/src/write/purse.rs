//! Keeps play money apart from real money.

use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::spec::DEVNET_ID;

/// The chains that share a budget and a revenue report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purse {
    /// Every chain but the devnet.
    Real,
    /// The devnet.
    Play,
}

impl Purse {
    pub(crate) fn of(chain_id: u64) -> Self {
        if chain_id == DEVNET_ID { Self::Play } else { Self::Real }
    }

    /// That of the chain that a caller named or may leave out. With several to choose from, the real one.
    pub(crate) fn chosen(ctx: &ToolContext, chain: Option<ChainRef>) -> Result<Self> {
        let is_named = chain.is_some();
        match ctx.chain(chain) {
            Ok(chain) => Ok(Self::of(chain.spec().id)),
            Err(error) if is_named => Err(error),
            Err(_) => Ok(Self::Real),
        }
    }

    /// Its value in the column `play`.
    pub(crate) fn column(self) -> i64 {
        (self == Self::Play).into()
    }
}
