//! The project's stand-ins for the registries of ERC-8004.

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::{Build, Package, SOLC_0_8_26, source};

const BUILD: Build = Build {
    name: "erc8004",
    compiler: SOLC_0_8_26,
    // The standard's feedback event has more fields than the stack holds.
    via_ir: true,
    sources: &[source!("Erc8004.sol")],
    imports: &[Package {
        spec: "@openzeppelin/contracts@5.7.0",
        keep: &["interfaces", "token", "utils"],
    }],
};

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let built = BUILD.compile(setup.cache).await?;
    setup.announce("the ERC-8004 registries");
    let code = built.bytecode("AgentIdentities.json")?;
    let identities = setup.deploy_as("erc8004_identity", code, ()).await?;
    for (name, file) in [
        ("erc8004_reputation", "AgentReputations.json"),
        ("erc8004_validation", "AgentValidations.json"),
    ] {
        setup.deploy_as(name, built.bytecode(file)?, (identities,)).await?;
    }
    Ok(())
}
