// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.26;

/// Answers as a Safe does, and as the OP Stack's gas price oracle does.
contract StandIns {
    string public constant VERSION = "1.4.1";

    function getOwners() external pure returns (address[] memory owners) {
        owners = new address[](3);
        for (uint160 i; i < 3; i++) owners[i] = address(i + 1);
    }

    function getThreshold() external pure returns (uint256) {
        return 2;
    }

    function getL1Fee(bytes calldata transaction) external pure returns (uint256) {
        return transaction.length * 1 gwei;
    }
}
