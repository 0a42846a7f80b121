//! Protocols that are fetched and deployed only for a run that asks for them.
//!
//! To add one, write a module like [`erc4626`] and give it a variant here, in `ALL` too.

mod erc4626;

use crate::error::Result;
use crate::setup::Setup;

/// A protocol that can be deployed on top of the tokens and Uniswap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Protocol {
    /// An empty OpenZeppelin ERC-4626 vault of USDC, the contract `usdc_vault`.
    Erc4626,
}

impl Protocol {
    /// Every protocol.
    pub const ALL: &[Self] = &[Self::Erc4626];

    /// A short name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Erc4626 => "erc4626",
        }
    }

    pub(crate) async fn deploy(self, setup: &mut Setup<'_>) -> Result<()> {
        match self {
            Self::Erc4626 => erc4626::deploy(setup).await,
        }
    }
}
