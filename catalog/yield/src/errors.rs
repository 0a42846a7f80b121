//! Pendle's errors, from its router, its markets and their tokens.

use bardo_tools_runtime::chain::{KNOWN_ERRORS, KnownError, ProtocolErrors};

#[linkme::distributed_slice(KNOWN_ERRORS)]
static PENDLE: ProtocolErrors = ProtocolErrors {
    protocol: "Pendle",
    errors: &[
        KnownError::price_move(
            "the output is below the minimum",
            &[
                "Slippage: INSUFFICIENT_LP_OUT",
                "Slippage: INSUFFICIENT_PT_OUT",
                "Slippage: INSUFFICIENT_PT_YT_OUT",
                "Slippage: INSUFFICIENT_SY_OUT",
                "Slippage: INSUFFICIENT_TOKEN_OUT",
                "Slippage: INSUFFICIENT_YT_OUT",
                "SYInsufficientSharesOut(uint256,uint256)",
                "SYInsufficientTokenOut(uint256,uint256)",
            ],
        ),
        KnownError::new(
            "the router found no trade of that size; the amount may be too large or too small",
            &[
                "Slippage: APPROX_EXHAUSTED",
                "Slippage: guessMin > guessMax",
                "Slippage: search range overflow",
                "Slippage: search range underflow",
            ],
        ),
        KnownError::new(
            "the trade is too large for the market",
            &[
                "MarketInsufficientPtForTrade(int256,int256)",
                "MarketExchangeRateBelowOne(int256)",
                "MarketProportionTooHigh(int256,int256)",
            ],
        ),
        KnownError::new(
            "the amount is too small",
            &[
                "MarketZeroAmountsInput()",
                "MarketZeroAmountsOutput()",
                "MarketZeroNetLPFee()",
                "SYZeroDeposit()",
                "SYZeroRedeem()",
            ],
        ),
        KnownError::new(
            "the market has expired, and its tokens can only be redeemed",
            &["MarketExpired()", "YCExpired()"],
        ),
        KnownError::new(
            "the SY does not take or pay this token",
            &["SYInvalidTokenIn(address)", "SYInvalidTokenOut(address)"],
        ),
        KnownError::new(
            "the market's price history does not reach back that far",
            &["OracleTargetTooOld(uint32,uint32)"],
        ),
    ],
};
