//! MetaMask's delegation framework, version 1.3, at the addresses that it has on live chains.

use alloy_primitives::{Address, address};

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::Package;

const PACKAGE: Package =
    Package { spec: "@metamask/delegation-abis@2.0.0", keep: &["dist/bytecode"] };

const MANAGER: Address = address!("0xdb9B1e94B5b69Df7e401DDbedE43491141047dB3");
const DELEGATOR: Address = address!("0x63c0c19a282a1B52b07dD5a65b58948A07DAE32B");
/// Not deployed: a redemption does not pass through ERC-4337.
const ENTRY_POINT: Address = address!("0x0000000071727De22E5E9d8BAf0edAc6f37da032");

const ENFORCERS: [(&str, Address); 9] = [
    ("AllowedMethods", address!("0x2c21fD0Cb9DC8445CB3fb0DC5E7Bb0Aca01842B5")),
    ("AllowedTargets", address!("0x7F20f61b1f09b08D970938F6fa563634d65c4EeB")),
    ("ERC20BalanceChange", address!("0xcdF6aB796408598Cea671d79506d7D48E97a5437")),
    ("ERC20TransferAmount", address!("0xf100b0819427117EcF76Ed94B358B1A5b5C6D2Fc")),
    ("LimitedCalls", address!("0x04658B29F6b82ed55274221a06Fc97D318E25416")),
    ("NativeBalanceChange", address!("0xbD7B277507723490Cd50b12EaaFe87C616be6880")),
    ("Redeemer", address!("0xE144b0b2618071B4E56f746313528a669c7E65c5")),
    ("Timestamp", address!("0x1046bb45C8d673d4ea75321280DB34899413c069")),
    ("ValueLte", address!("0x92Bf12322527cAA612fd31a0e810472BBB106A8F")),
];

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let package = PACKAGE.fetch(setup.cache).await?;
    let code = |name: &str| package.typechain_bytecode(&format!("dist/bytecode/{name}.mjs"));
    setup.announce("MetaMask's delegation framework");

    // The copy has no owner, so nobody can pause it. It notices its new address when it hashes.
    let manager = setup.deploy(code("DelegationManager")?, (setup.admin.deployer(),)).await?;
    setup.copy_code(manager, MANAGER).await?;
    setup.record("delegation_manager", MANAGER);

    let delegator =
        setup.deploy(code("EIP7702StatelessDeleGator")?, (MANAGER, ENTRY_POINT)).await?;
    setup.copy_code(delegator, DELEGATOR).await?;
    for (name, at) in ENFORCERS {
        let enforcer = setup.deploy(code(&format!("{name}Enforcer"))?, ()).await?;
        setup.copy_code(enforcer, at).await?;
    }
    Ok(())
}
