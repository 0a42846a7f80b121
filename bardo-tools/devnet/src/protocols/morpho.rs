//! Morpho Blue, with two markets that lend USDC.

use alloy_primitives::{Bytes, U256, keccak256};
use alloy_sol_types::{SolValue, sol};

use crate::base::{USDC, WBTC, WETH};
use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::{Build, Package, source};

sol! {
    #[derive(Copy)]
    struct Market { address loan; address collateral; address oracle; address irm; uint256 lltv; }

    function enableIrm(address irm);
    function enableLltv(uint256 lltv);
    function createMarket(Market market);
    function setFee(Market market, uint256 fee);
    function supply(Market market, uint256 assets, uint256 shares, address owner, bytes data);
    function supplyCollateral(Market market, uint256 assets, address owner, bytes data);
    function borrow(Market market, uint256 assets, uint256 shares, address owner, address to);
}

const BUILD: Build = Build {
    name: "morpho",
    compiler: Package { spec: "solc@0.8.19", keep: &["soljson.js"] },
    via_ir: true,
    sources: &[source!("Morpho.sol")],
    imports: &[Package { spec: "@morpho-org/morpho-blue@1.0.0", keep: &["src"] }],
};

const PERCENT: u64 = 10_u64.pow(16);

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let built = BUILD.compile(setup.cache).await?;
    setup.announce("Morpho Blue");
    let (owner, loan) = (setup.admin.deployer(), setup.info().token(USDC.symbol));
    let morpho = setup.deploy_as("morpho", built.bytecode("Morpho.json")?, (owner,)).await?;
    // Its yearly rate is the market's utilisation.
    let irm = setup.deploy(built.bytecode("IrmMock.json")?, ()).await?;
    let (lltv, fee, shares) = (U256::from(86 * PERCENT), U256::from(10 * PERCENT), U256::ZERO);
    setup.admin.execute(morpho, enableIrmCall { irm }).await?;
    setup.admin.execute(morpho, enableLltvCall { lltv }).await?;

    for (token, borrowed) in [(WETH, 200_000), (WBTC, 80_000)] {
        let (admin, info) = (&setup.admin, setup.info());
        let [ours, theirs] =
            [token, USDC].map(|it| (info.feed(it.symbol), U256::from(it.decimals)));
        let feeds = (ours.0, ours.1, theirs.0, theirs.1);
        let oracle = setup.deploy(built.bytecode("FeedOracle.json")?, feeds).await?;
        let market = Market { loan, collateral: info.token(token.symbol), oracle, irm, lltv };
        admin.execute(morpho, createMarketCall { market }).await?;
        admin.execute(morpho, setFeeCall { market, fee }).await?;

        let (assets, data) = (USDC.worth(2_000_000), Bytes::new());
        setup.endow(loan, assets, morpho).await?;
        admin.execute(morpho, supplyCall { market, assets, shares, owner, data }).await?;
        let (assets, data) = (token.worth(600_000), Bytes::new());
        setup.endow(market.collateral, assets, morpho).await?;
        admin.execute(morpho, supplyCollateralCall { market, assets, owner, data }).await?;
        let assets = USDC.worth(borrowed);
        admin.execute(morpho, borrowCall { market, assets, shares, owner, to: owner }).await?;
        setup.admin.info.morpho_markets.push(keccak256(market.abi_encode()));
    }
    Ok(())
}
