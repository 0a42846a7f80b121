//! Protocols that are fetched and deployed only for a run that asks for them.
//!
//! To add one, write a module like [`erc4626`] and give it a variant here, in `ALL` too.

mod across;
mod delegation;
mod erc4626;
mod uniswapx;

use crate::error::Result;
use crate::setup::Setup;

/// A protocol that can be deployed on top of the tokens and Uniswap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Protocol {
    /// An empty OpenZeppelin ERC-4626 vault of USDC, the contract `usdc_vault`.
    Erc4626,
    /// MetaMask's `delegation_manager`, with its EIP-7702 account and the commonest enforcers.
    Delegation,
    /// UniswapX's exclusive Dutch reactor, `uniswapx_reactor`. It has no order service or filler.
    UniswapX,
    /// Across's `across_spoke_pool`. It has no fee service or relayer.
    Across,
}

impl Protocol {
    /// Every protocol.
    pub const ALL: &[Self] = &[Self::Erc4626, Self::Delegation, Self::UniswapX, Self::Across];

    /// A short name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Erc4626 => "erc4626",
            Self::Delegation => "delegation",
            Self::UniswapX => "uniswapx",
            Self::Across => "across",
        }
    }

    pub(crate) async fn deploy(self, setup: &mut Setup<'_>) -> Result<()> {
        match self {
            Self::Erc4626 => erc4626::deploy(setup).await,
            Self::Delegation => delegation::deploy(setup).await,
            Self::UniswapX => uniswapx::deploy(setup).await,
            Self::Across => across::deploy(setup).await,
        }
    }
}
