//! OpenZeppelin's tokenised vault.

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::{Build, Package, SOLC_0_8_26, source};

const BUILD: Build = Build {
    name: "erc4626",
    compiler: SOLC_0_8_26,
    via_ir: false,
    sources: &[source!("Vault.sol")],
    imports: &[Package {
        spec: "@openzeppelin/contracts@5.7.0",
        keep: &["interfaces", "token", "utils"],
    }],
};

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let built = BUILD.compile(setup.cache).await?;
    setup.announce("an ERC-4626 vault");
    let usdc = setup.info().token("USDC");
    setup.deploy_as("usdc_vault", built.bytecode("UsdcVault.json")?, (usdc,)).await?;
    Ok(())
}
