//! The categories that profiles, skills and scopes are made of.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! categories {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What a tool is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Category {
            $($(#[$doc])* $variant,)*
        }

        impl Category {
            /// Every category, in the order that listings use.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in configuration and in JSON.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

categories! {
    /// Prices, tokens, balances, pools and history.
    Data = "data",
    /// Quotes, swaps, orders and bridges.
    Trading = "trading",
    /// Liquidity positions.
    Lp = "lp",
    /// ERC-4626 vaults.
    Vault = "vault",
    /// Simulation, token checks, approvals and limits.
    Safety = "safety",
    /// Market analytics.
    Intelligence = "intelligence",
    /// The agent's episodes, insights and strategies.
    Memory = "memory",
    /// ERC-8004 identity and reputation.
    Identity = "identity",
    /// Transfers and the wallet's history.
    Wallet = "wallet",
    /// Subscriptions to live events.
    Streaming = "streaming",
    /// Control of the local chain.
    Testnet = "testnet",
    /// First-time set-up.
    Bootstrap = "bootstrap",
    /// Supplying and borrowing.
    Lending = "lending",
    /// Liquid staking.
    Staking = "staking",
    /// Restaking.
    Restaking = "restaking",
    /// Yield trading.
    Yield = "yield",
    /// Option pricing and hedging.
    Derivatives = "derivatives",
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Category {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
