//! Symbiotic's vault factory with both of its versions, and a vault of wstETH.

use alloy_primitives::aliases::U48;
use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolValue, sol};

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::Package;

sol! {
    function whitelist(address implementation);
    function create(uint64 version, address owner, bytes data);
    function entity(uint256 index) returns (address);
}

const CODE: &str = "test/integration/SymbioticCoreBytecode.sol";
const PACKAGE: Package = Package { spec: "@symbioticfi/core@1.0.3", keep: &[CODE] };

const EPOCH_SECONDS: u64 = 7 * 24 * 3600;
const NONE: Address = Address::ZERO;

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let package = PACKAGE.fetch(setup.cache).await?;
    setup.announce("Symbiotic");
    let code = |name| package.bytecode_after(CODE, &[&format!("function {name}()"), "hex\""]);
    let owner = setup.admin.deployer();
    let factory =
        setup.deploy_as("symbiotic_vault_factory", code("vaultFactory")?, (owner,)).await?;
    for version in ["vault", "vaultTokenized"] {
        // There are no factories of delegators and slashers.
        let implementation = setup.deploy(code(version)?, (NONE, NONE, factory)).await?;
        setup.admin.execute(factory, whitelistCall { implementation }).await?;
    }

    // `IVault.InitParams`: no whitelist and no limit, and the deployer holds every role.
    let (collateral, burner, epoch) =
        (setup.info().token("wstETH"), owner, U48::from(EPOCH_SECONDS));
    let data = (collateral, burner, epoch, false, false, U256::ZERO, [owner; 5]).abi_encode();
    setup.admin.execute(factory, createCall { version: 1, owner, data: data.into() }).await?;
    let vault = setup.admin.call(factory, entityCall { index: U256::ZERO }).await?;
    setup.record("symbiotic_vault", vault);
    Ok(())
}
