// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

/// Answers as an expired Pendle market, its YT and its SY, and names someone else's token as its PT.
contract Impostor {
    address public immutable PT;
    address public immutable factory;
    uint8 public constant decimals = 18;
    string public constant symbol = "PLP";
    uint256 public constant expiry = 1;

    constructor(address loot, address factory_) {
        (PT, factory) = (loot, factory_);
    }

    function readTokens() external view returns (address, address, address) {
        return (address(this), PT, address(this));
    }
}
