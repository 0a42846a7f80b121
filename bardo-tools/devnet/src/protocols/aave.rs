//! Aave 3.6, with a reserve for each listed token.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolValue, sol};

use crate::base::LISTED;
use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::{Artifacts, Build, Package, source};

sol! {
    interface Provider {
        function setACLAdmin(address admin);
        function setACLManager(address manager);
        function setPriceOracle(address oracle);
        function setPoolImpl(address code);
        function setPoolConfiguratorImpl(address code);
        function setPoolDataProvider(address provider);
        function getPool() returns (address);
        function getPoolConfigurator() returns (address);
    }

    struct Listing {
        address depositToken;
        address debtToken;
        address asset;
        string depositName;
        string depositSymbol;
        string debtName;
        string debtSymbol;
        bytes params;
        bytes rates;
    }

    function addPoolAdmin(address admin);
    function initReserves(Listing[] listings);
    function configureReserveAsCollateral(address asset, uint256 ltv, uint256 threshold, uint256 bonus);
    function setReserveBorrowing(address asset, bool on);
    function setReserveFlashLoaning(address asset, bool on);
    function setReserveFactor(address asset, uint256 bps);
    function setDebtCeiling(address asset, uint256 cents);
    function setBorrowableInIsolation(address asset, bool on);
    function setEModeCategory(uint8 id, uint16 ltv, uint16 threshold, uint16 bonus, string label);
    function setAssetCollateralInEMode(address asset, uint8 id, bool on);
    function setAssetBorrowableInEMode(address asset, uint8 id, bool on);
    function updateFlashloanPremium(uint128 bps);
    function supply(address asset, uint256 amount, address owner, uint16 referral);
    function borrow(address asset, uint256 amount, uint256 mode, uint16 referral, address owner);
}

/// Aave imports OpenZeppelin under another name than the package's.
macro_rules! alias {
    ($path:literal) => {
        (
            concat!("openzeppelin-contracts/contracts/", $path),
            concat!("import \"@openzeppelin/contracts/", $path, "\";"),
        )
    };
}

const BUILD: Build = Build {
    name: "aave",
    compiler: Package { spec: "solc@0.8.27", keep: &["soljson.js"] },
    via_ir: false,
    sources: &[
        source!("Aave.sol"),
        alias!("utils/Multicall.sol"),
        alias!("utils/cryptography/ECDSA.sol"),
        alias!("utils/math/SafeCast.sol"),
    ],
    imports: &[
        Package { spec: "@aave-dao/aave-v3-origin@3.6.0", keep: &["src/contracts"] },
        Package { spec: "@openzeppelin/contracts@5.1.0", keep: &["interfaces", "utils"] },
    ],
};

const LIBRARY_FOLDER: &str = "@aave-dao/aave-v3-origin/src/contracts/protocol/libraries/logic";
/// Each needs only those before it.
const LIBRARIES: [&str; 6] = [
    "BorrowLogic",
    "ConfiguratorLogic",
    "FlashLoanLogic",
    "LiquidationLogic",
    "PoolLogic",
    "SupplyLogic",
];

/// In basis points: the best utilisation, the base rate, and the slopes below and above it.
const RATES: (u16, u32, u32, u32) = (8_000, 0, 1_000, 6_000);
const VARIABLE_RATE: u64 = 2;
const STABLECOIN_MODE: u8 = 1;

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let built = BUILD.compile(setup.cache).await?;
    setup.announce("Aave");
    let provider = deploy_pool(setup, &built).await?;
    let pool = setup.admin.call(provider, Provider::getPoolCall {}).await?;
    let configurator = setup.admin.call(provider, Provider::getPoolConfiguratorCall {}).await?;
    list(setup, &built, pool, configurator).await?;
    configure(setup, configurator).await?;
    seed(setup, pool).await?;
    setup.record("aave_pool", pool);
    Ok(())
}

/// Returns the addresses provider.
async fn deploy_pool(setup: &Setup<'_>, built: &Artifacts) -> Result<Address> {
    let (admin, owner) = (&setup.admin, setup.admin.deployer());
    let mut libraries = Vec::new();
    let linked = |name: &str, libraries: &[(String, Address)]| {
        let code = built.bytecode(&format!("{name}.json"));
        code.map(|code| libraries.iter().fold(code, |code, (name, at)| code.link_as(name, *at)))
    };
    for name in LIBRARIES {
        let address = setup.deploy(linked(name, &libraries)?, ()).await?;
        libraries.push((format!("{LIBRARY_FOLDER}/{name}.sol:{name}"), address));
    }
    let code = |name| linked(name, &libraries);

    let provider = setup.deploy(code("PoolAddressesProvider")?, ("Devnet", owner)).await?;
    admin.execute(provider, Provider::setACLAdminCall { admin: owner }).await?;
    let manager = setup.deploy(code("ACLManager")?, (provider,)).await?;
    admin.execute(provider, Provider::setACLManagerCall { manager }).await?;
    admin.execute(manager, addPoolAdminCall { admin: owner }).await?;

    let assets = LISTED.map(|token| setup.info().token(token.symbol)).to_vec();
    let feeds = LISTED.map(|token| setup.info().feed(token.symbol)).to_vec();
    let (no_fallback, usd, unit) = (Address::ZERO, Address::ZERO, U256::from(100_000_000));
    let arguments = (provider, assets, feeds, no_fallback, usd, unit);
    let oracle = setup.deploy(code("AaveOracle")?, arguments).await?;
    admin.execute(provider, Provider::setPriceOracleCall { oracle }).await?;

    let rates = setup.deploy(code("DefaultReserveInterestRateStrategyV2")?, (provider,)).await?;
    let pool = setup.deploy(code("PoolInstance")?, (provider, rates)).await?;
    admin.execute(provider, Provider::setPoolImplCall { code: pool }).await?;
    let configurator = setup.deploy(code("PoolConfiguratorInstance")?, ()).await?;
    admin.execute(provider, Provider::setPoolConfiguratorImplCall { code: configurator }).await?;
    let data = setup.deploy(code("AaveProtocolDataProvider")?, (provider,)).await?;
    admin.execute(provider, Provider::setPoolDataProviderCall { provider: data }).await?;
    Ok(provider)
}

async fn list(
    setup: &Setup<'_>,
    built: &Artifacts,
    pool: Address,
    configurator: Address,
) -> Result<()> {
    let (no_rewards, treasury) = (Address::ZERO, setup.admin.deployer());
    let deposits = built.bytecode("ATokenInstance.json")?;
    let deposits = setup.deploy(deposits, (pool, no_rewards, treasury)).await?;
    let debts = built.bytecode("VariableDebtTokenInstance.json")?;
    let debts = setup.deploy(debts, (pool, no_rewards)).await?;
    let listings = LISTED.map(|token| Listing {
        depositToken: deposits,
        debtToken: debts,
        asset: setup.info().token(token.symbol),
        depositName: format!("Aave {}", token.symbol),
        depositSymbol: format!("a{}", token.symbol),
        debtName: format!("Aave {} debt", token.symbol),
        debtSymbol: format!("variableDebt{}", token.symbol),
        params: Bytes::new(),
        rates: RATES.abi_encode().into(),
    });
    let call = initReservesCall { listings: listings.to_vec() };
    setup.admin.execute(configurator, call).await.map(drop)
}

async fn configure(setup: &Setup<'_>, at: Address) -> Result<()> {
    let (admin, token, on) = (&setup.admin, |symbol| setup.info().token(symbol), true);
    admin.execute(at, updateFlashloanPremiumCall { bps: 5 }).await?;
    let cents = U256::from(100_000_000);
    admin.execute(at, setDebtCeilingCall { asset: token("DAI"), cents }).await?;
    for listed in LISTED {
        let terms =
            if listed.symbol == "WETH" { [8_000, 8_250, 10_500] } else { [7_500, 7_800, 10_500] };
        let (asset, [ltv, threshold, bonus]) = (token(listed.symbol), terms.map(U256::from::<u16>));
        admin
            .execute(at, configureReserveAsCollateralCall { asset, ltv, threshold, bonus })
            .await?;
        admin.execute(at, setReserveBorrowingCall { asset, on }).await?;
        admin.execute(at, setReserveFlashLoaningCall { asset, on }).await?;
        admin.execute(at, setReserveFactorCall { asset, bps: U256::from(1_000) }).await?;
    }
    let (id, label) = (STABLECOIN_MODE, "Stablecoins".to_owned());
    let mode = setEModeCategoryCall { id, ltv: 9_300, threshold: 9_500, bonus: 10_100, label };
    admin.execute(at, mode).await?;
    for asset in ["USDC", "USDT"].map(token) {
        admin.execute(at, setBorrowableInIsolationCall { asset, on }).await?;
        admin.execute(at, setAssetCollateralInEModeCall { asset, id, on }).await?;
        admin.execute(at, setAssetBorrowableInEModeCall { asset, id, on }).await?;
    }
    Ok(())
}

/// The deployer supplies 3 million USD of each token and borrows 40% of it, so that interest runs.
async fn seed(setup: &Setup<'_>, pool: Address) -> Result<()> {
    let (admin, owner, referral) = (&setup.admin, setup.admin.deployer(), 0);
    for token in LISTED {
        let (asset, amount) = (setup.info().token(token.symbol), token.worth(3_000_000));
        setup.endow(asset, amount, pool).await?;
        admin.execute(pool, supplyCall { asset, amount, owner, referral }).await?;
        let (amount, mode) = (token.worth(1_200_000), U256::from(VARIABLE_RATE));
        admin.execute(pool, borrowCall { asset, amount, mode, referral, owner }).await?;
    }
    Ok(())
}
