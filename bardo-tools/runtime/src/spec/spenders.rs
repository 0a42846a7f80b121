//! The chain's contracts as holders of allowances.

use alloy_primitives::Address;
use bardo_tools::text::{is_name, unknown};
use bardo_tools::{Addr, Code, Result};

use super::ChainSpec;

impl ChainSpec {
    /// The known contracts that may be given an allowance, by name.
    pub fn spenders(&self) -> impl Iterator<Item = (&str, Address)> + Clone {
        let all = self.contracts.iter().map(|(name, address)| (name.as_str(), *address));
        all.filter(|(_, address)| self.is_venue(*address))
    }

    /// The spender that a caller named: a known one by its name, or any by its address.
    pub fn spender(&self, typed: &str) -> Result<Address> {
        if typed.trim_start().starts_with('0') {
            return typed.parse::<Addr>().map(Into::into);
        }
        self.find_spender(typed).ok_or_else(|| {
            let names = self.spenders().map(|(name, _)| name);
            Code::INVALID_ARGUMENT.error(unknown("spender", typed, names))
        })
    }

    /// The known spender of this name.
    pub fn find_spender(&self, typed: &str) -> Option<Address> {
        self.spenders().find(|(name, _)| is_name(typed, name)).map(|(_, address)| address)
    }

    /// The name of a known spender.
    pub fn spender_name(&self, address: Address) -> Option<&str> {
        self.spenders().find(|(_, known)| *known == address).map(|(name, _)| name)
    }
}
