// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

/// Takes a contract's place, and leaves all but its own functions to that contract's code.
abstract contract Overlay {
    function beneath(bytes calldata input) internal returns (bytes memory output) {
        bool success;
        (success, output) = address(0xbe).delegatecall(input);
        if (success) return output;
        assembly {
            revert(add(output, 32), mload(output))
        }
    }

    fallback(bytes calldata input) external payable returns (bytes memory) {
        return beneath(input);
    }
}

/// An EigenLayer strategy that is locked until 2100.
contract Locked is Overlay {
    uint32 public constant duration = 730 days;
    bool public constant withdrawalsOpen = false;
    uint32 public constant unlockTimestamp = 4102444800;
}

/// A Symbiotic vault of version 3.
contract Erc4626Only {
    uint64 public constant version = 3;
}

/// An SY that cannot pay out its asset, but only the native coin.
contract PaysOnlyCoin is Overlay {
    function redeem(address, uint256, address token, uint256, bool) external returns (uint256) {
        require(token == address(0), "lent out");
        return abi.decode(beneath(msg.data), (uint256));
    }

    /// WETH pays with too little gas for a delegated call.
    receive() external payable {}
}
