//! Vaults: OpenZeppelin's, and a stand-in that accrues, limits, lies and can be inflated.

mod advisory;
mod hostile;
mod moves;
mod reads;

use alloy_sol_types::SolCall;
use bardo_tools::prelude::*;
use bardo_tools::runtime::chain::erc20::IERC20;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_devnet::Protocol;

use crate::support::World;

sol! {
    interface IVault {
        function setCap(uint256 value) external;
        function setLiquidity(uint256 value) external;
        function setBoast(uint256 value) external;
        function setSkim(uint256 value) external;
        function setLent(uint256 value) external;
        function setViews(uint8 limits, uint8 previews) external;
        function accrue(uint256 value) external;
        function deposit(uint256 assets, address receiver) external;
        function previewRedeem(uint256 shares) external view returns (uint256);
    }
}

/// So many whole USDC, in its smallest unit.
pub(crate) fn dollars(whole: u64) -> U256 {
    U256::from(whole * 1_000_000)
}

/// A vault of USDC, worked from outside the pipeline.
#[derive(Clone, Copy)]
pub(crate) struct Vault<'a> {
    pub(crate) address: Address,
    world: &'a World,
}

impl World {
    pub(crate) async fn with_vault() -> Self {
        Self::with(&[Protocol::Erc4626], |_, _| {}).await
    }

    /// Calls a tool that sends nothing, at the chain's head.
    pub(crate) async fn look(&self, tool: &str, arguments: Value) -> Value {
        self.chains().get(None).unwrap().current_view().await.unwrap();
        self.call(tool, arguments).await.unwrap()
    }
}

impl<'a> Vault<'a> {
    pub(crate) fn standard(world: &'a World) -> Self {
        Self { address: world.devnet.contract("usdc_vault"), world }
    }

    /// The stand-in, on no list.
    pub(crate) async fn quirky(world: &'a World) -> Self {
        const SOURCES: &[(&str, &str)] = &[("QuirkyVault.sol", include_str!("QuirkyVault.sol"))];
        let mut code = bardo_tools_devnet::compile("QuirkyVault", SOURCES).await.unwrap();
        code.extend(world.devnet.token("USDC").into_word());
        Self { address: world.devnet.admin().deploy("QuirkyVault", code).await.unwrap(), world }
    }

    pub(crate) async fn allowed(world: &'a World) -> Self {
        let vault = Self::quirky(world).await;
        world.allow(AllowKind::Venue, vault.address).await;
        vault
    }

    pub(crate) async fn set(self, call: impl SolCall) {
        self.world.devnet.admin().execute(self.address, call).await.unwrap();
    }

    /// The deployer pays for `receiver`'s shares.
    pub(crate) async fn credit(self, receiver: Address, assets: U256) {
        let approve = IERC20::approveCall { spender: self.address, value: assets };
        self.world.devnet.admin().execute(self.world.devnet.token("USDC"), approve).await.unwrap();
        self.set(IVault::depositCall { assets, receiver }).await;
    }

    pub(crate) async fn donate(self, assets: U256) {
        let usdc = self.world.devnet.token("USDC");
        self.world.devnet.admin().fund(usdc, &[self.address], assets).await.unwrap();
    }

    pub(crate) async fn shares(self) -> U256 {
        self.world.balance(self.address).await
    }

    fn amount(self, amount: &str) -> Value {
        json!({ "vault": self.address, "amount": amount })
    }

    async fn findings(self) -> Value {
        self.world.look("vault_check_safety", self.amount("100")).await["findings"].take()
    }
}
