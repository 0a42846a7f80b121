//! The protocols of a devnet that a person starts.

use std::str::FromStr;

use super::Protocol;

/// The protocols that are quick to deploy, and any that are named: `"aave,morpho"`, or `"all"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection(pub Vec<Protocol>);

impl Default for Selection {
    fn default() -> Self {
        use Protocol::{Across, Delegation, Erc4626, Erc8004, UniswapX};
        Self(vec![Erc4626, Delegation, UniswapX, Across, Erc8004])
    }
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let Self(mut chosen) = Self::default();
        for typed in list.to_lowercase().split([',', ' ']).filter(|typed| !typed.is_empty()) {
            match Protocol::ALL.iter().find(|protocol| protocol.name() == typed) {
                Some(protocol) => chosen.push(*protocol),
                None if typed == "all" => chosen.extend(Protocol::ALL),
                None => {
                    let names: Vec<_> = Protocol::ALL.iter().map(|it| it.name()).collect();
                    return Err(format!("Expected `all`, or some of: {}.", names.join(", ")));
                }
            }
        }
        chosen.sort();
        chosen.dedup();
        Ok(Self(chosen))
    }
}
