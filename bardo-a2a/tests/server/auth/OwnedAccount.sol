// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.26;

/// An ERC-1271 account, whose signature is one by each of its two owners.
contract OwnedAccount {
    address private immutable first;
    address private immutable second;

    constructor(address first_, address second_) {
        (first, second) = (first_, second_);
    }

    function isValidSignature(bytes32 hash, bytes calldata both) external view returns (bytes4) {
        bool valid = signer(hash, both[:65]) == first && signer(hash, both[65:]) == second;
        return valid ? this.isValidSignature.selector : bytes4(0xffffffff);
    }

    function signer(bytes32 hash, bytes calldata one) private pure returns (address) {
        return ecrecover(hash, uint8(one[64]), bytes32(one[:32]), bytes32(one[32:64]));
    }
}
