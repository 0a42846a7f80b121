// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.19;

import "@morpho-org/morpho-blue/src/Morpho.sol" as Blue;
import "@morpho-org/morpho-blue/src/mocks/IrmMock.sol" as Rates;

interface Feed {
    function latestAnswer() external view returns (uint256);
}

/// Prices a market's collateral in its loan token, from their USD feeds.
contract FeedOracle {
    Feed private immutable collateral;
    Feed private immutable loan;
    uint256 private immutable scale;

    constructor(Feed collateral_, uint256 collateralDecimals, Feed loan_, uint256 loanDecimals) {
        (collateral, loan) = (collateral_, loan_);
        scale = 10 ** (36 + loanDecimals - collateralDecimals);
    }

    function price() external view returns (uint256) {
        return scale * collateral.latestAnswer() / loan.latestAnswer();
    }
}
