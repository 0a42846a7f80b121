//! The errors of Aave and Morpho. Older Aave pools revert with a number in place of a custom error.

use bardo_tools_runtime::chain::{KNOWN_ERRORS, KnownError, ProtocolErrors};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static AAVE: ProtocolErrors = ProtocolErrors {
    protocol: "Aave",
    errors: &[
        KnownError::new(
            "the flash loan's receiver reported a failure",
            &["InvalidFlashloanExecutorReturn()", "13"],
        ),
        KnownError::new(
            "the amount is zero, or rounds to zero",
            &["InvalidMintAmount()", "InvalidBurnAmount()", "InvalidAmount()", "24", "25", "26"],
        ),
        KnownError::new("the reserve is not active", &["ReserveInactive()", "27"]),
        KnownError::new(
            "the reserve is frozen, and takes no new deposits or loans",
            &["ReserveFrozen()", "28"],
        ),
        KnownError::new("the reserve is paused", &["ReservePaused()", "29"]),
        KnownError::new("this token cannot be borrowed", &["BorrowingNotEnabled()", "30"]),
        KnownError::new(
            "the account has supplied less than that",
            &["NotEnoughAvailableUserBalance()", "32"],
        ),
        KnownError::new("the account has no collateral", &["34"]),
        KnownError::new(
            "the health factor would fall below 1",
            &["HealthFactorLowerThanLiquidationThreshold()", "35"],
        ),
        KnownError::new(
            "the collateral does not cover the loan",
            &["CollateralCannotCoverNewBorrow()", "36"],
        ),
        KnownError::new("the account has no debt in this token", &["NoDebtOfSelectedType()", "39"]),
        KnownError::new(
            "the account has not supplied this token",
            &["UnderlyingBalanceZero()", "43"],
        ),
        KnownError::new(
            "the reserve's borrow cap would be exceeded",
            &["BorrowCapExceeded()", "50"],
        ),
        KnownError::new(
            "the reserve's supply cap would be exceeded",
            &["SupplyCapExceeded()", "51"],
        ),
        KnownError::new(
            "the isolated collateral's debt ceiling would be exceeded",
            &["DebtCeilingExceeded()", "53"],
        ),
        KnownError::new(
            "collateral with a loan-to-value of zero backs no loan, and must be withdrawn first",
            &["LtvValidationFailed()", "57"],
        ),
        KnownError::new(
            "the e-mode category does not exist, or does not allow this token",
            &["InconsistentEModeCategory()", "NotBorrowableInEMode()", "58"],
        ),
        KnownError::new(
            "borrowing is suspended after an outage of the sequencer",
            &["PriceOracleSentinelCheckFailed()", "59"],
        ),
        KnownError::new(
            "this token cannot be borrowed against isolated collateral",
            &["AssetNotBorrowableInIsolation()", "60"],
        ),
        KnownError::new(
            "this token cannot be collateral for this account",
            &["UserInIsolationModeOrLtvZero()", "62"],
        ),
        KnownError::new("the pool does not list this token", &["AssetNotListed()", "82"]),
        KnownError::new(
            "a siloed token must be the account's only debt",
            &["SiloedBorrowingViolation()", "89"],
        ),
        KnownError::new("this token has no flash loans", &["FlashloanDisabled()", "91"]),
        KnownError::new(
            "the account's collateral or debt does not fit the e-mode category",
            &["InvalidCollateralInEmode(address,uint256)", "InvalidDebtInEmode(address,uint256)"],
        ),
    ],
};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static MORPHO: ProtocolErrors = ProtocolErrors {
    protocol: "Morpho",
    errors: &[
        KnownError::new(
            "the debt would exceed what the collateral allows",
            &["insufficient collateral"],
        ),
        KnownError::new(
            "the market has lent out too much to pay that now",
            &["insufficient liquidity"],
        ),
        KnownError::new("no market has these parameters", &["market not created"]),
        KnownError::new("the amount is zero", &["zero assets", "inconsistent input"]),
        KnownError::new(
            "the token could not be taken; check the balance and the allowance",
            &["transferFrom reverted", "transferFrom returned false"],
        ),
        KnownError::new(
            "the token refused to be paid out",
            &["transfer reverted", "transfer returned false"],
        ),
    ],
};
