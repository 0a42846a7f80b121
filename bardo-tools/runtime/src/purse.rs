//! Keeps play money apart from real money.

use bardo_tools::{ChainRef, Result, ToolContext};

use crate::ChainAccess;
use crate::spec::DEVNET_ID;

/// The chains that share a budget and a revenue report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purse {
    /// Every chain but the devnet.
    Real,
    /// The devnet.
    Play,
}

impl Purse {
    /// The purse that this chain belongs to.
    pub fn of(chain_id: u64) -> Self {
        if chain_id == DEVNET_ID { Self::Play } else { Self::Real }
    }

    /// The purse of the chain that a caller named, or of the only configured chain. If the caller
    /// named none of several, it is the real one.
    pub fn chosen(ctx: &ToolContext, chain: Option<ChainRef>) -> Result<Self> {
        let is_named = chain.is_some();
        match ctx.chain(chain) {
            Ok(chain) => Ok(Self::of(chain.spec().id)),
            Err(error) if is_named => Err(error),
            Err(_) => Ok(Self::Real),
        }
    }

    /// Its value in the column `play`.
    pub fn column(self) -> i64 {
        (self == Self::Play).into()
    }
}
