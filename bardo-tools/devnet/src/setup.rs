//! What a module that deploys contracts works with.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::abi::TokenSeq;
use alloy_sol_types::{SolType, SolValue, sol};

use crate::cache::Cache;
use crate::error::Result;
use crate::toolchain::Bytecode;
use crate::{Admin, Info, Progress};

sol! {
    function approve(address spender, uint256 amount);
}

/// A chain under construction, with its address book and the cache to fetch into.
pub(crate) struct Setup<'a> {
    pub(crate) admin: Admin,
    pub(crate) cache: &'a Cache<'a>,
}

/// A tuple of constructor arguments.
pub(crate) trait Arguments {
    fn encode(self) -> Vec<u8>;
}

impl<T: SolValue> Arguments for T
where
    for<'a> <T::SolType as SolType>::Token<'a>: TokenSeq<'a>,
{
    fn encode(self) -> Vec<u8> {
        self.abi_encode_params()
    }
}

impl Setup<'_> {
    pub(crate) fn info(&self) -> &Info {
        &self.admin.info
    }

    pub(crate) fn announce(&self, part: &'static str) {
        self.cache.report(Progress::Deploying(part));
    }

    /// Deploys a contract that needs no entry in the address book.
    pub(crate) async fn deploy(&self, code: Bytecode, args: impl Arguments) -> Result<Address> {
        let input = [code.to_bytes()?, args.encode()].concat();
        self.admin.deploy(code.origin(), input).await
    }

    /// Deploys a contract, and enters it in the address book.
    pub(crate) async fn deploy_as(
        &mut self,
        name: &str,
        code: Bytecode,
        args: impl Arguments,
    ) -> Result<Address> {
        let address = self.deploy(code, args).await?;
        self.record(name, address);
        Ok(address)
    }

    /// As [`deploy_as`](Self::deploy_as), at a chosen address, for a contract with no storage.
    pub(crate) async fn deploy_at(
        &mut self,
        name: &str,
        code: Bytecode,
        at: Address,
    ) -> Result<()> {
        let original = self.deploy(code, ()).await?;
        self.copy_code(original, at).await?;
        self.record(name, at);
        Ok(())
    }

    /// Puts a contract's code, without its storage, at another address too.
    pub(crate) async fn copy_code(&self, from: Address, to: Address) -> Result<()> {
        let runtime: Bytes = self.admin.request("eth_getCode", (from, "latest")).await?;
        self.admin.command("anvil_setCode", (to, runtime)).await
    }

    /// Gives the deployer more of a token, for `spender` to take.
    pub(crate) async fn endow(&self, token: Address, amount: U256, spender: Address) -> Result<()> {
        self.admin.fund(token, &[self.admin.deployer()], amount).await?;
        self.admin.execute(token, approveCall { spender, amount }).await.map(drop)
    }

    pub(crate) fn record(&mut self, name: &str, address: Address) {
        self.admin.info.contracts.insert(name.to_owned(), address);
    }
}
