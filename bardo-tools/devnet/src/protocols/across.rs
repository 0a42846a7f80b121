//! Across's spoke pool behind its proxy. No relayer watches it.

use alloy_primitives::{Address, Bytes};
use alloy_sol_types::{SolCall, sol};

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::Package;

sol! {
    function initialize(uint32 firstDepositId, address withdrawalRecipient);
}

const POOL: &str = "dist/evm/artifacts/Ethereum_SpokePool.sol/Ethereum_SpokePool.json";
const PROXY: &str = "dist/evm/artifacts/ERC1967Proxy.sol/ERC1967Proxy.json";
const PACKAGE: Package =
    Package { spec: "@across-protocol/contracts@5.0.27", keep: &[POOL, PROXY] };

const OLDEST_QUOTE_SECONDS: u32 = 3600;
const LONGEST_FILL_SECONDS: u32 = 6 * 3600;
const NO_GATEWAY: Address = Address::ZERO;

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let package = PACKAGE.fetch(setup.cache).await?;
    setup.announce("Across");
    let weth = setup.info().token("WETH");
    let arguments = (weth, OLDEST_QUOTE_SECONDS, LONGEST_FILL_SECONDS, NO_GATEWAY);
    let pool = setup.deploy(package.bytecode(POOL)?, arguments).await?;
    let start = initializeCall { firstDepositId: 0, withdrawalRecipient: setup.admin.deployer() };
    let arguments = (pool, Bytes::from(start.abi_encode()));
    setup.deploy_as("across_spoke_pool", package.bytecode(PROXY)?, arguments).await?;
    Ok(())
}
