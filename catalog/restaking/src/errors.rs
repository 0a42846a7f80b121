//! The errors of EigenLayer and Symbiotic.

use bardo_tools_runtime::chain::{KNOWN_ERRORS, KnownError, ProtocolErrors};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static EIGENLAYER: ProtocolErrors = ProtocolErrors {
    protocol: "EigenLayer",
    errors: &[
        KnownError::new("this operation is paused", &["CurrentlyPaused()"]),
        KnownError::new("the strategy takes no deposits", &["StrategyNotWhitelisted()"]),
        KnownError::new(
            "the strategy's deposit limit would be exceeded",
            &["MaxPerDepositExceedsMax()", "BalanceExceedsMaxTotalDeposits()"],
        ),
        KnownError::new(
            "the amount rounds to zero shares",
            &["NewSharesZero()", "SharesAmountZero()"],
        ),
        KnownError::new("the account has fewer shares than that", &["SharesAmountTooHigh()"]),
        KnownError::new(
            "the account has already delegated to an operator",
            &["ActivelyDelegated()"],
        ),
        KnownError::new(
            "the account has not delegated to an operator",
            &["NotActivelyDelegated()"],
        ),
        KnownError::new("that address is not an operator", &["OperatorNotRegistered()"]),
        KnownError::new(
            "an operator cannot undelegate from itself",
            &["OperatorsCannotUndelegate()"],
        ),
        KnownError::new(
            "the operator's stake in this strategy was slashed to zero",
            &["FullySlashed()"],
        ),
        KnownError::new("the withdrawal's delay has not passed", &["WithdrawalDelayNotElapsed()"]),
        KnownError::new(
            "the withdrawal is not in the queue, or was already completed",
            &["WithdrawalNotQueued()"],
        ),
    ],
};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static SYMBIOTIC: ProtocolErrors = ProtocolErrors {
    protocol: "Symbiotic",
    errors: &[
        KnownError::new(
            "the vault takes deposits only from accounts on its list",
            &["NotWhitelistedDepositor()"],
        ),
        KnownError::new("the vault's deposit limit would be exceeded", &["DepositLimitReached()"]),
        KnownError::new(
            "the amount is zero, or rounds to zero",
            &["InsufficientDeposit()", "InsufficientWithdrawal()", "InsufficientRedemption()"],
        ),
        KnownError::new(
            "the account's stake is less than that",
            &["TooMuchWithdraw()", "TooMuchRedeem()"],
        ),
        KnownError::new("the withdrawal's epoch has not ended", &["InvalidEpoch()"]),
        KnownError::new("the withdrawal was already claimed", &["AlreadyClaimed()"]),
        KnownError::new("there is nothing to claim for that epoch", &["InsufficientClaim()"]),
    ],
};
