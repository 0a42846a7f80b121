//! Uniswap v2, v3 and v4, Permit2 and the Universal Router, from the bytecode that Uniswap ships.
//!
//! Recompiling would change the pools' init code hashes, and with them every pool's address.

use alloy_primitives::{Address, B256, U256, address, b256, keccak256};

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::Package;

const V2_FACTORY: &str = "build/UniswapV2Factory.json";
const V2_PAIR: &str = "build/UniswapV2Pair.json";
const V2_CORE: Package = Package { spec: "@uniswap/v2-core@1.0.1", keep: &[V2_FACTORY, V2_PAIR] };

const V2_ROUTER: &str = "build/UniswapV2Router02.json";
pub(super) const V2_PERIPHERY: Package =
    Package { spec: "@uniswap/v2-periphery@1.1.0-beta.0", keep: &[V2_ROUTER, "build/WETH9.json"] };

const V3_FACTORY: &str = "artifacts/contracts/UniswapV3Factory.sol/UniswapV3Factory.json";
const V3_POOL: &str = "artifacts/contracts/UniswapV3Pool.sol/UniswapV3Pool.json";
const V3_CORE: Package = Package { spec: "@uniswap/v3-core@1.0.1", keep: &[V3_FACTORY, V3_POOL] };

const V3_POSITIONS: &str =
    "artifacts/contracts/NonfungiblePositionManager.sol/NonfungiblePositionManager.json";
const V3_QUOTER: &str = "artifacts/contracts/lens/QuoterV2.sol/QuoterV2.json";
const V3_TICK_LENS: &str = "artifacts/contracts/lens/TickLens.sol/TickLens.json";
const V3_PERIPHERY: Package =
    Package { spec: "@uniswap/v3-periphery@1.4.4", keep: &[V3_POSITIONS, V3_QUOTER, V3_TICK_LENS] };

const V4_MANAGER: &str = "out/PoolManager.sol/PoolManager.json";
const V4_CORE: Package = Package { spec: "@uniswap/v4-core@1.0.2", keep: &[V4_MANAGER] };

const V4_POSITIONS: &str = "foundry-out/PositionManager.sol/PositionManager.json";
const V4_STATE_VIEW: &str = "foundry-out/StateView.sol/StateView.json";
const V4_QUOTER: &str = "foundry-out/V4Quoter.sol/V4Quoter.json";
const V4_PERIPHERY: Package = Package {
    spec: "@uniswap/v4-periphery@1.0.3",
    keep: &[V4_POSITIONS, V4_STATE_VIEW, V4_QUOTER],
};

const PERMIT2: &str = "dist/cjs/src/contracts/factories/Permit2__factory.js";
const UNISWAPX_SDK: Package = Package { spec: "@uniswap/uniswapx-sdk@3.1.0", keep: &[PERMIT2] };

const ROUTER: &str = "out/UniversalRouter.sol/UniversalRouter.json";
/// 2.0 is the only 2.x with both published bytecode and live deployments. 2.1's calldata differs.
const UNIVERSAL_ROUTER: Package =
    Package { spec: "@uniswap/universal-router@2.0.0", keep: &[ROUTER] };

pub(super) const PACKAGES: &[Package] = &[
    UNIVERSAL_ROUTER,
    V4_PERIPHERY,
    V4_CORE,
    V3_PERIPHERY,
    V3_CORE,
    V2_PERIPHERY,
    V2_CORE,
    UNISWAPX_SDK,
];

/// The deterministic deployment proxy, which anvil has from its first block.
const CREATE2_DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");
const PERMIT2_SALT: B256 =
    b256!("0x0000000000000000000000000000000000000000d3af2663da51c10215000000");
/// A position's descriptor only draws its `tokenURI`, and would be loaded at every start.
const NO_DESCRIPTOR: Address = Address::ZERO;
const UNSUBSCRIBE_GAS_LIMIT: u64 = 300_000;

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    deploy_permit2(setup).await?;
    let pair_code_hash = deploy_v2(setup).await?;
    let pool_code_hash = deploy_v3(setup).await?;
    deploy_v4(setup).await?;

    let router = UNIVERSAL_ROUTER.fetch(setup.cache).await?.bytecode(ROUTER)?;
    let info = setup.info();
    let parameters = (
        info.contract("permit2"),
        info.token("WETH"),
        info.contract("v2_factory"),
        info.contract("v3_factory"),
        pair_code_hash,
        pool_code_hash,
        info.contract("v4_pool_manager"),
        info.contract("v3_position_manager"),
        info.contract("v4_position_manager"),
    );
    setup.deploy_as("universal_router", router, parameters).await.map(drop)
}

/// Repeats the original deployment, which puts Permit2 at its canonical address.
async fn deploy_permit2(setup: &mut Setup<'_>) -> Result<()> {
    let code = UNISWAPX_SDK.fetch(setup.cache).await?.typechain_bytecode(PERMIT2)?.to_bytes()?;
    let input = [PERMIT2_SALT.as_slice(), &code].concat();
    let deployer = setup.admin.deployer();
    setup.admin.transact(PERMIT2, deployer, Some(CREATE2_DEPLOYER), input, U256::ZERO).await?;
    setup.record("permit2", CREATE2_DEPLOYER.create2_from_code(PERMIT2_SALT, code));
    Ok(())
}

/// Returns the pairs' init code hash.
async fn deploy_v2(setup: &mut Setup<'_>) -> Result<B256> {
    let core = V2_CORE.fetch(setup.cache).await?;
    let periphery = V2_PERIPHERY.fetch(setup.cache).await?;
    let (owner, weth) = (setup.admin.deployer(), setup.info().token("WETH"));

    let factory = setup.deploy_as("v2_factory", core.bytecode(V2_FACTORY)?, (owner,)).await?;
    setup.deploy_as("v2_router", periphery.bytecode(V2_ROUTER)?, (factory, weth)).await?;
    Ok(keccak256(core.bytecode(V2_PAIR)?.to_bytes()?))
}

/// Returns the pools' init code hash.
async fn deploy_v3(setup: &mut Setup<'_>) -> Result<B256> {
    let core = V3_CORE.fetch(setup.cache).await?;
    let periphery = V3_PERIPHERY.fetch(setup.cache).await?;
    let weth = setup.info().token("WETH");

    let factory = setup.deploy_as("v3_factory", core.bytecode(V3_FACTORY)?, ()).await?;
    // The factory is born with the other three standard tiers.
    setup.admin.enable_v3_fee(100, 1).await?;
    let args = (factory, weth, NO_DESCRIPTOR);
    setup.deploy_as("v3_position_manager", periphery.bytecode(V3_POSITIONS)?, args).await?;
    setup.deploy_as("v3_quoter", periphery.bytecode(V3_QUOTER)?, (factory, weth)).await?;
    setup.deploy_as("v3_tick_lens", periphery.bytecode(V3_TICK_LENS)?, ()).await?;
    Ok(keccak256(core.bytecode(V3_POOL)?.to_bytes()?))
}

async fn deploy_v4(setup: &mut Setup<'_>) -> Result<()> {
    let core = V4_CORE.fetch(setup.cache).await?;
    let periphery = V4_PERIPHERY.fetch(setup.cache).await?;
    let (owner, weth) = (setup.admin.deployer(), setup.info().token("WETH"));
    let permit2 = setup.info().contract("permit2");

    let manager = setup.deploy_as("v4_pool_manager", core.bytecode(V4_MANAGER)?, (owner,)).await?;
    let args = (manager, permit2, UNSUBSCRIBE_GAS_LIMIT, NO_DESCRIPTOR, weth);
    setup.deploy_as("v4_position_manager", periphery.bytecode(V4_POSITIONS)?, args).await?;
    setup.deploy_as("v4_state_view", periphery.bytecode(V4_STATE_VIEW)?, (manager,)).await?;
    setup.deploy_as("v4_quoter", periphery.bytecode(V4_QUOTER)?, (manager,)).await?;
    Ok(())
}
