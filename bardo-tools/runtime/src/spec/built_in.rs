//! The address book that ships in the binary. A chain's file is parsed when it is first used.

use bardo_tools::text;

use super::ChainSettings;

pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    pub(crate) id: u64,
    file: &'static str,
}

macro_rules! built_in {
    ($($name:literal = $id:literal,)*) => {
        &[$(BuiltIn {
            name: $name,
            id: $id,
            file: include_str!(concat!("../../chains/", $name, ".toml")),
        }),*]
    };
}

pub(crate) const CHAINS: &[BuiltIn] = built_in! {
    "ethereum" = 1,
    "optimism" = 10,
    "bnb" = 56,
    "unichain" = 130,
    "polygon" = 137,
    "zksync" = 324,
    "base" = 8453,
    "arbitrum" = 42161,
    "celo" = 42220,
    "avalanche" = 43114,
    "blast" = 81457,
};

/// The devnet has a fixed id, but its contracts and endpoint come from the config that it writes.
pub(crate) const DEVNET: (&str, u64) = ("devnet", super::DEVNET_ID);

pub(super) fn settings(name: &str) -> Option<ChainSettings> {
    if name == DEVNET.0 {
        return Some(ChainSettings { id: Some(DEVNET.1), ..ChainSettings::default() });
    }
    let chain = CHAINS.iter().find(|chain| chain.name == name)?;
    Some(toml::from_str(chain.file).expect("a test parses every built-in file"))
}

pub(super) fn unknown(name: &str) -> String {
    text::unknown("chain", name, CHAINS.iter().map(|chain| chain.name).chain([DEVNET.0]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ChainSpec;

    #[test]
    fn every_built_in_chain_resolves_with_a_price_source_for_each_token() {
        for chain in CHAINS {
            let spec = ChainSpec::resolve(chain.name, ChainSettings::default(), &[]).unwrap();
            assert_eq!(spec.id, chain.id);
            assert_eq!(spec.read_only, chain.name == "zksync");
            assert_eq!(spec.native_is_token, chain.name == "celo");
            assert_eq!(spec.v3_fee_tiers.len(), if chain.name == "base" { 3 } else { 0 });
            assert!(spec.wrapped.is_some() && !spec.own_endpoints, "{}", chain.name);
            assert!(spec.tokens.iter().all(|token| token.price.is_some()), "{}", chain.name);
        }
    }
}
