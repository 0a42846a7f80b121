//! Lido's errors, from stETH and the withdrawal queue.

use bardo_tools_runtime::chain::{KNOWN_ERRORS, KnownError, ProtocolErrors};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static LIDO: ProtocolErrors = ProtocolErrors {
    protocol: "Lido",
    errors: &[
        KnownError::new("staking is paused", &["STAKING_PAUSED"]),
        KnownError::new("the amount is above the current staking limit", &["STAKE_LIMIT"]),
        KnownError::new("the stETH balance is too low", &["BALANCE_EXCEEDED"]),
        KnownError::new("the stETH allowance is too low", &["ALLOWANCE_EXCEEDED"]),
        KnownError::new("the withdrawal queue is paused", &["ResumedExpected()"]),
        KnownError::new(
            "the amount is below the minimum for one withdrawal request",
            &["RequestAmountTooSmall(uint256)"],
        ),
        KnownError::new(
            "the amount is above the maximum for one withdrawal request",
            &["RequestAmountTooLarge(uint256)"],
        ),
        KnownError::new(
            "the withdrawal request does not exist, or is not ready",
            &["RequestNotFoundOrNotFinalized(uint256)", "InvalidRequestId(uint256)"],
        ),
        KnownError::new(
            "the withdrawal request was already claimed",
            &["RequestAlreadyClaimed(uint256)"],
        ),
        KnownError::new(
            "the withdrawal request belongs to another account",
            &["NotOwner(address,address)"],
        ),
        KnownError::new(
            "the recipient refused the ether",
            &["CantSendValueRecipientMayHaveReverted()"],
        ),
    ],
};
