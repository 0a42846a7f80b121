//! EigenLayer's managers at their live addresses, with an operator and a stand-in strategy of stETH.

use alloy_primitives::{Address, U256, address};
use alloy_sol_types::sol;

use crate::error::Result;
use crate::setup::{Arguments, Setup};
use crate::toolchain::{Artifacts, Build, Crate, SOLC_0_8_26, source};

sol! {
    function initialize(address owner, address whitelister, uint256 pauses);
    function addStrategiesToDepositWhitelist(address[] strategies);
    function registerAsOperator(address approver, uint32 allocationDelay, string metadata);
}

const BINDINGS: Crate = Crate { spec: "eigen-utils@2.0.0", keep: &[FOLDER] };
const FOLDER: &str = "src/slashing/core";
const BUILD: Build = Build {
    name: "eigenlayer",
    compiler: SOLC_0_8_26,
    via_ir: false,
    sources: &[source!("EigenLayer.sol")],
    imports: &[],
};

// The managers name one another in their constructors, so their places are fixed beforehand.
const DELEGATION: Address = address!("0x39053D51B77DC0d36036Fc1fCc8Cb819df8Ef37A");
const STRATEGIES: Address = address!("0x858646372CC42E1A627fcE94aa7A7033e7CF075A");
const PODS: Address = address!("0x91E677b07F7AF907ec9a428aafA9fc14a0d3A338");
const ALLOCATIONS: Address = address!("0x948a420b8CC1d6BFd0B6087C2E7c344a2CD0bc39");
const PERMISSIONS: Address = address!("0x25E5F8B1E7aDf44518d35D5B2271f114e081f0E5");
const OPERATOR: Address = address!("0x000000000000000000000000000000000000e16e");
const NONE: Address = Address::ZERO;

const VERSION: &str = "v1.3.0";
/// Ethereum's is 100,800, which a test cannot mine.
const DELAY_BLOCKS: u32 = 10;

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let (code, built) = tokio::try_join!(BINDINGS.fetch(setup.cache), BUILD.compile(setup.cache))?;
    setup.announce("EigenLayer");
    let pausers = setup.deploy(built.bytecode("OpenPauserRegistry.json")?, ()).await?;

    let args = (STRATEGIES, PODS, ALLOCATIONS, pausers, PERMISSIONS, DELAY_BLOCKS, VERSION);
    place(setup, &code, "delegation_manager", args, DELEGATION).await?;
    place(setup, &code, "strategy_manager", (DELEGATION, pausers, VERSION), STRATEGIES).await?;
    let args = (NONE, NONE, DELEGATION, pausers, VERSION);
    place(setup, &code, "eigen_pod_manager", args, PODS).await?;
    let args = (DELEGATION, pausers, PERMISSIONS, DELAY_BLOCKS, 0_u32, VERSION);
    place(setup, &code, "allocation_manager", args, ALLOCATIONS).await?;
    place(setup, &code, "permission_controller", (VERSION,), PERMISSIONS).await?;
    setup.record("eigenlayer_delegation_manager", DELEGATION);
    setup.record("eigenlayer_strategy_manager", STRATEGIES);
    setup.record("eigenlayer_operator", OPERATOR);

    let (code, steth) = (built.bytecode("Strategy.json")?, setup.info().token("stETH"));
    let strategy = setup.deploy_as("eigenlayer_steth_strategy", code, (STRATEGIES, steth)).await?;
    let (admin, owner) = (&setup.admin, setup.admin.deployer());
    let start = initializeCall { owner, whitelister: owner, pauses: U256::ZERO };
    admin.execute(STRATEGIES, start).await?;
    let open = addStrategiesToDepositWhitelistCall { strategies: vec![strategy] };
    admin.execute(STRATEGIES, open).await?;

    admin.set_balance(OPERATOR, U256::from(u64::MAX)).await?;
    let register =
        registerAsOperatorCall { approver: NONE, allocationDelay: 0, metadata: String::new() };
    admin.send(OPERATOR, DELEGATION, register, U256::ZERO).await.map(drop)
}

/// A copy has empty storage, as a proxy does, and so can be initialised.
async fn place(
    setup: &Setup<'_>,
    bindings: &Artifacts,
    module: &str,
    args: impl Arguments,
    at: Address,
) -> Result<()> {
    let code = bindings.bytecode_after(&format!("{FOLDER}/{module}.rs"), &["///0x"])?;
    setup.copy_code(setup.deploy(code, args).await?, at).await
}
