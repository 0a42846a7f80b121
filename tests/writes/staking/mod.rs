//! Lido, on the devnet's stand-in.

mod guards;
mod life_cycle;
mod portfolio;

use alloy_sol_types::SolCall;
use bardo_tools::prelude::*;
use bardo_tools::{Value, json};
use bardo_tools_devnet::Protocol;

use crate::support::World;

sol! {
    interface ILido {
        function sharesOf(address owner) external view returns (uint256);
        function getPooledEthByShares(uint256 shares) external view returns (uint256);
        function getSharesByPooledEth(uint256 amount) external view returns (uint256);
        function getClaimableEther(uint256[] ids, uint256[] hints) external view returns (uint256[]);
        function requestWithdrawals(uint256[] amounts, address owner) external;
        function submit(address referral) external payable;
        function setStakingLimit(uint256 ceiling, uint256 growthPerBlock) external;
        function pauseStaking() external;
        function pauseFor(uint256 duration) external;
        function onOracleReport(bool isBunker, uint256 since, uint256 at) external;
    }
}

pub(crate) const NOT_READY: &str = "VALIDATION_WITHDRAWAL_NOT_READY";
pub(crate) const EXIT: &str = "safety_emergency_exit";

/// So much of a token with 18 decimals, in wei.
pub(crate) fn wei(whole: &str) -> U256 {
    whole.parse::<Decimal>().unwrap().to_units(18).unwrap()
}

/// A decimal in a result.
pub(crate) fn number(decimal: &Value) -> f64 {
    decimal.as_str().unwrap().parse().unwrap()
}

impl World {
    /// With a wallet that has staked so much ether, outside the pipeline.
    pub(crate) async fn with_steth(protocols: &[Protocol], ether: &str) -> Self {
        let world = Self::with(protocols, |_, _| {}).await;
        let (steth, call) =
            (world.devnet.token("stETH"), ILido::submitCall { referral: Address::ZERO });
        world.devnet.admin().send(world.address(), steth, call, wei(ether)).await.unwrap();
        world
    }

    /// Writes, and expects the chain to bear out every amount.
    pub(crate) async fn verified(&self, tool: &str, arguments: Value) -> Value {
        let mut result = self.write(tool, arguments).await;
        assert_eq!(result["actual"]["verified"], true, "{result:#}");
        result["actual"].take()
    }

    /// A contract's own answer.
    pub(crate) async fn ask<C: SolCall>(&self, contract: Address, call: C) -> C::Return {
        self.devnet.admin().call(contract, call).await.unwrap()
    }

    /// The labels of the wallet's positions in one protocol, and the USD that they are worth.
    pub(crate) async fn held_in(&self, protocol: &str) -> (Vec<String>, f64) {
        let portfolio = self.look("data_get_portfolio", json!({})).await;
        let all = portfolio["chains"][0]["positions"].as_array().unwrap().iter();
        let own: Vec<_> = all.filter(|it| it["protocol"] == protocol).collect();
        let labels = own.iter().map(|it| it["label"].as_str().unwrap().to_owned());
        (labels.collect(), own.iter().map(|it| number(&it["usd"])).sum())
    }

    /// The USD that the portfolio counts in stETH and wstETH, wherever they are.
    pub(crate) async fn usd_in_lido_tokens(&self) -> f64 {
        let exposure = self.look("safety_get_protocol_exposure", json!({})).await;
        let tokens = exposure["tokens"].as_array().unwrap().iter();
        let lidos = tokens.filter(|it| it["name"] == "stETH" || it["name"] == "wstETH");
        lidos.map(|it| number(&it["assets_usd"])).sum()
    }

    /// How many requests a read makes, at a block that nobody has read.
    pub(crate) async fn round_trips(&self, tool: &str, arguments: Value) -> usize {
        self.devnet.admin().mine(1).await.unwrap();
        self.chains().get(None).unwrap().current_view().await.unwrap();
        self.proxy.reset();
        self.call(tool, arguments).await.unwrap();
        self.proxy.count("eth_call")
    }
}
