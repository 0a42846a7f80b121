// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.26;

/// Answers like a pool, and changes what the next reader sees.
contract Meddler {
    uint256 public price = 1;

    function liquidity() external returns (uint128) {
        price = 2;
        return 1;
    }
}
