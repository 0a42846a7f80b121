// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.26;

/// Charges 0.1234% on every swap, whatever fee the pool has stored.
contract FeeHook {
    uint256 private constant OVERRIDE = 0x400000;

    /// The pool manager calls nothing but `beforeSwap` here, and wants that selector back.
    fallback(bytes calldata) external returns (bytes memory) {
        return abi.encode(msg.sig, int256(0), OVERRIDE | 1234);
    }
}
