//! UniswapX's reactor for Dutch and limit orders.

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::Package;

const REACTOR: &str = "dist/cjs/src/contracts/factories/ExclusiveDutchOrderReactor__factory.js";
const PACKAGE: Package = Package { spec: "@uniswap/uniswapx-sdk@3.1.0", keep: &[REACTOR] };

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let code = PACKAGE.fetch(setup.cache).await?.typechain_bytecode(REACTOR)?;
    setup.announce("UniswapX");
    let (permit2, fee_owner) = (setup.info().contract("permit2"), setup.admin.deployer());
    setup.deploy_as("uniswapx_reactor", code, (permit2, fee_owner)).await?;
    Ok(())
}
