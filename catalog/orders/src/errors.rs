//! The errors of UniswapX's reactor and Across's spoke pool.

use bardo_tools_runtime::chain::{KNOWN_ERRORS, KnownError, ProtocolErrors};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static UNISWAPX: ProtocolErrors = ProtocolErrors {
    protocol: "UniswapX",
    errors: &[
        KnownError::new("the order has expired", &["DeadlinePassed()"]),
        KnownError::new("the order names another reactor", &["InvalidReactor()"]),
        KnownError::new(
            "the order's start, end and deadline are out of sequence",
            &[
                "DeadlineBeforeEndTime()",
                "EndTimeBeforeStartTime()",
                "OrderEndTimeBeforeStartTime()",
            ],
        ),
        KnownError::new(
            "the order's price may only move in the filler's favour, and on one side",
            &["IncorrectAmounts()", "InputAndOutputDecay()"],
        ),
        KnownError::new(
            "only the exclusive filler may fill the order for now",
            &["NoExclusiveOverride()"],
        ),
    ],
};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static ACROSS: ProtocolErrors = ProtocolErrors {
    protocol: "Across",
    errors: &[
        KnownError::new("deposits are paused", &["DepositsArePaused()"]),
        KnownError::new("this token cannot be bridged to that chain", &["DisabledRoute()"]),
        KnownError::new(
            "the fee quote is too old, or ahead of the chain's clock",
            &["InvalidQuoteTimestamp()"],
        ),
        KnownError::new(
            "the fill deadline is further away than the pool allows",
            &["InvalidFillDeadline()"],
        ),
        KnownError::new(
            "the native coin that was sent differs from the deposit's amount",
            &["MsgValueDoesNotMatchInputAmount()"],
        ),
    ],
};
