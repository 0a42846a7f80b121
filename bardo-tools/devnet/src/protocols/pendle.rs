//! Pendle's router, factories and oracle, with a market in USDC and one in WETH.

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, B256, Bytes, I256, U256, keccak256};
use alloy_sol_types::{SolCall, sol};
use serde::Deserialize;

use crate::admin::{event, unix_time};
use crate::error::Result;
use crate::json;
use crate::setup::Setup;
use crate::toolchain::{Artifacts, Build, Bytecode, Package, SOLC_0_8_26, source};

sol! {
    interface Router {
        struct Facet { address facet; bytes4[] selectors; }
        function setSelectorToFacets(Facet[] facets);
    }
    interface YieldFactory {
        event CreateYieldContract(address indexed sy, uint256 indexed expiry, address pt, address yt);
        function initialize(uint96 expiryDivisor, uint128 interestFee, uint128 rewardFee, address treasury, address owner);
        function createYieldContract(address sy, uint32 expiry, bool cachesIndex);
    }
    interface MarketFactory {
        event CreateNewMarket(address indexed market, address indexed pt, int256 scalar, int256 anchor, uint256 fee);
        function initialize(address owner, address treasury, uint8 reserveFeePercent);
        function createNewMarket(address pt, int256 scalar, int256 anchor, uint80 fee);
    }
    interface Market {
        function mint(address receiver, uint256 sy, uint256 pt);
        function increaseObservationsCardinalityNext(uint16 count);
    }
    function initialize(uint16 blockMilliseconds, address owner);
    function approve(address spender, uint256 amount);
    function deposit(address receiver, address token, uint256 amount, uint256 least);
    function mintPY(address ptReceiver, address ytReceiver);
}

const PACKAGE: Package = Package {
    spec: "@pendle/core-v2@6.11.0",
    keep: &[
        "build/artifacts/contracts/core",
        "build/artifacts/contracts/oracles/PtYtLpOracle",
        "build/artifacts/contracts/router",
    ],
};
const STAND_INS: Build = Build {
    name: "pendle",
    compiler: SOLC_0_8_26,
    via_ir: false,
    sources: &[source!("Pendle.sol"), source!("Tokens.sol")],
    imports: &[],
};
const FACETS: [&str; 6] = [
    "ActionAddRemoveLiqV3",
    "ActionCallbackV3",
    "ActionMiscV3",
    "ActionSimple",
    "ActionSwapPTV3",
    "ActionSwapYTV3",
];

const DAY: u32 = 86_400;
const TERM: u32 = 730 * DAY;
/// Pendle's share of what a yield token earns: 5%.
const YIELD_FEE: u128 = 50_000_000_000_000_000;
const RESERVE_FEE_PERCENT: u8 = 80;
/// A curve for rates from about 2% to 10% over the term.
const SCALAR: u128 = 52_000_000_000_000_000_000;
/// 1.05², so that equal reserves imply 5% a year.
const ANCHOR: u128 = 1_102_500_000_000_000_000;
/// About 0.05% a year.
const SWAP_FEE: u64 = 500_000_000_000_000;
const OBSERVATIONS: u16 = 64;
/// Where `PendleMarketV7` keeps its first observation.
const OBSERVATION_SLOT: u8 = 10;

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let package = Pendle(PACKAGE.fetch(setup.cache).await?);
    let built = STAND_INS.compile(setup.cache).await?;
    setup.announce("Pendle");
    package.router(setup).await?;
    let reward = setup.deploy(built.bytecode("PlainToken.json")?, ("Pendle", "PENDLE", 18_u16));
    let gauge = setup.deploy(built.bytecode("SteadyGauge.json")?, (reward.await?,)).await?;
    let factories = package.factories(setup, gauge).await?;

    let oracle = package.code("oracles/PtYtLpOracle", "PendlePYLpOracle")?;
    let start = initializeCall { blockMilliseconds: 60_000, owner: setup.admin.deployer() };
    let oracle = initialised(setup, setup.deploy(oracle, ()).await?, start).await?;
    setup.record("pendle_twap_oracle", oracle);

    // The dollar's SY has other decimals than its asset and its market, to catch a mix-up.
    let markets = [
        ("pendle_usdc_market", "USDC", 8_u16, 2_000_000 * 10_u128.pow(6)),
        ("pendle_weth_market", "WETH", 18, 700 * 10_u128.pow(18)),
    ];
    for (name, symbol, decimals, each_side) in markets {
        let asset = setup.info().token(symbol);
        let arguments = (asset, symbol == "WETH", setup.info().token("DAI"), decimals);
        let sy = setup.deploy(built.bytecode("AccruingSy.json")?, arguments).await?;
        let market = factories.open_market(setup, sy, asset, U256::from(each_side)).await?;
        setup.record(name, market);
    }
    Ok(())
}

struct Pendle(Artifacts);

struct Factories {
    yields: Address,
    markets: Address,
}

fn artifact(folder: &str, contract: &str) -> String {
    format!("build/artifacts/contracts/{folder}/{contract}.sol/{contract}.json")
}

impl Pendle {
    fn code(&self, folder: &str, contract: &str) -> Result<Bytecode> {
        self.0.bytecode(&artifact(folder, contract))
    }

    async fn router(&self, setup: &mut Setup<'_>) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Facet {
            abi: JsonAbi,
            deployed_bytecode: Bytes,
        }

        let mut facets = Vec::new();
        for name in FACETS {
            let Facet { abi, deployed_bytecode } =
                json::read(&self.0.path(&artifact("router", name)))?;
            // The package's build of one facet is too large to deploy, and none has a constructor.
            let facet = place(setup, &deployed_bytecode).await?;
            let selectors = abi.functions().map(|function| function.selector()).collect();
            facets.push(Router::Facet { facet, selectors });
        }
        let storage = setup.deploy(self.code("router", "ActionStorageV4")?, ()).await?;
        let (code, owner) = (self.code("router", "PendleRouterV4")?, setup.admin.deployer());
        let router = setup.deploy_as("pendle_router", code, (owner, storage)).await?;
        setup.admin.execute(router, Router::setSelectorToFacetsCall { facets }).await.map(drop)
    }

    async fn factories(&self, setup: &mut Setup<'_>, gauge: Address) -> Result<Factories> {
        let (owner, treasury) = (setup.admin.deployer(), setup.info().contract("market_maker"));

        let halves = split(setup, self.code("core/YieldContracts", "PendleYieldToken")?).await?;
        let code = self.code("core/YieldContracts", "PendleYieldContractFactoryUpg")?;
        let start = YieldFactory::initializeCall {
            expiryDivisor: U256::from(DAY).to(),
            interestFee: YIELD_FEE,
            rewardFee: YIELD_FEE,
            treasury,
            owner,
        };
        let yields = initialised(setup, setup.deploy(code, halves).await?, start).await?;

        let library = setup.deploy(self.code("core/Market", "OracleLib")?, ()).await?;
        let market = self.code("core/Market", "PendleMarketV7")?.link(library);
        let (first, first_size, second, second_size) = split(setup, market).await?;
        let code = self.code("core/Market", "PendleMarketFactoryV7Upg")?;
        let arguments = (yields, first, first_size, second, second_size, gauge);
        let start = MarketFactory::initializeCall {
            owner,
            treasury,
            reserveFeePercent: RESERVE_FEE_PERCENT,
        };
        let markets = initialised(setup, setup.deploy(code, arguments).await?, start).await?;
        setup.record("pendle_v7_market_factory", markets);
        Ok(Factories { yields, markets })
    }
}

impl Factories {
    /// A market with `each_side` of the asset in SY and in PT. The market maker gets its LP and YT.
    async fn open_market(
        &self,
        setup: &Setup<'_>,
        sy: Address,
        asset: Address,
        each_side: U256,
    ) -> Result<Address> {
        let (admin, maker) = (&setup.admin, setup.info().contract("market_maker"));
        let now = u32::try_from(unix_time()).expect("Pendle's clock lasts until 2106");
        let expiry = (now + TERM).next_multiple_of(DAY);
        let create = YieldFactory::createYieldContractCall { sy, expiry, cachesIndex: false };
        let YieldFactory::CreateYieldContract { pt, yt, .. } =
            event(&admin.execute(self.yields, create).await?)?;
        let [scalar, anchor] = [SCALAR, ANCHOR].map(I256::unchecked_from);
        let create = MarketFactory::createNewMarketCall {
            pt,
            scalar,
            anchor,
            fee: U256::from(SWAP_FEE).to(),
        };
        let MarketFactory::CreateNewMarket { market, .. } =
            event(&admin.execute(self.markets, create).await?)?;

        // The SY's part is the reserve that pays its interest.
        let both_sides = each_side * U256::from(2);
        admin.fund(asset, &[admin.deployer(), sy], both_sides).await?;
        admin.execute(asset, approveCall { spender: sy, amount: both_sides }).await?;
        for receiver in [yt, market] {
            let call = depositCall { receiver, token: asset, amount: each_side, least: U256::ZERO };
            admin.execute(sy, call).await?;
        }
        admin.execute(yt, mintPYCall { ptReceiver: market, ytReceiver: maker }).await?;
        let (sy, pt) = (admin.balance(sy, market).await?, admin.balance(pt, market).await?);
        admin.execute(market, Market::mintCall { receiver: maker, sy, pt }).await?;

        // An average needs a past, and the chain's clock cannot run ahead to make one. So the first
        // observation is dated a day back: its time, a sum of 0, and the flag that it is set.
        let observation: U256 = U256::from(now - DAY) | (U256::ONE << 248_usize);
        let write = (market, U256::from(OBSERVATION_SLOT), B256::from(observation));
        admin.command("anvil_setStorageAt", write).await?;
        let grow = Market::increaseObservationsCardinalityNextCall { count: OBSERVATIONS };
        admin.execute(market, grow).await?;
        Ok(market)
    }
}

/// Puts bytes at an address of their own, as its code.
async fn place(setup: &Setup<'_>, code: &[u8]) -> Result<Address> {
    let address = Address::from_word(keccak256(code));
    setup.admin.command("anvil_setCode", (address, Bytes::copy_from_slice(code))).await?;
    Ok(address)
}

/// A factory reads the creation code of what it makes from two accounts.
async fn split(setup: &Setup<'_>, code: Bytecode) -> Result<(Address, U256, Address, U256)> {
    let code = code.to_bytes()?;
    let (first, second) = code.split_at(code.len() / 2);
    let [first_size, second_size] = [first.len(), second.len()].map(U256::from);
    Ok((place(setup, first).await?, first_size, place(setup, second).await?, second_size))
}

/// An upgradeable contract locks its own storage. A copy of its code has none, and needs no proxy.
async fn initialised(setup: &Setup<'_>, original: Address, start: impl SolCall) -> Result<Address> {
    let copy = Address::from_word(keccak256(original));
    setup.copy_code(original, copy).await?;
    setup.admin.execute(copy, start).await?;
    Ok(copy)
}
