//! The errors of vaults that are built on OpenZeppelin's contracts.

use bardo_tools_runtime::chain::{KNOWN_ERRORS, KnownError, ProtocolErrors};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static VAULTS: ProtocolErrors = ProtocolErrors {
    protocol: "ERC-4626",
    errors: &[
        KnownError::new(
            "the vault does not accept that much now",
            &[
                "ERC4626ExceededMaxDeposit(address,uint256,uint256)",
                "ERC4626ExceededMaxMint(address,uint256,uint256)",
            ],
        ),
        KnownError::new(
            "the account cannot withdraw that much now",
            &[
                "ERC4626ExceededMaxWithdraw(address,uint256,uint256)",
                "ERC4626ExceededMaxRedeem(address,uint256,uint256)",
            ],
        ),
    ],
};
