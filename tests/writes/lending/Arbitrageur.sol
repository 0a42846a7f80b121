// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

interface Token {
    function approve(address spender, uint256 amount) external returns (bool);
    function transfer(address to, uint256 amount) external returns (bool);
}

/// Takes a flash loan, and repays it from its own funds. `params` may name a sum for the initiator.
contract Arbitrageur {
    event Lent(uint256 amount);

    function executeOperation(Token token, uint256 amount, uint256 fee, address initiator, bytes calldata params)
        external
        returns (bool)
    {
        emit Lent(amount);
        if (params.length != 0) token.transfer(initiator, abi.decode(params, (uint256)));
        return token.approve(msg.sender, amount + fee);
    }
}
