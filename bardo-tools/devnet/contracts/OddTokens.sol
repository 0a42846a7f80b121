// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

import {Erc20, PlainToken} from "./Tokens.sol";

contract Bytes32Token is Erc20 {
    bytes32 public constant name = "Bytes32 Token";
    bytes32 public constant symbol = "B32";
    uint8 public constant decimals = 18;
}

contract NoDecimalsToken is Erc20 {
    string public constant name = "No Decimals Token";
    string public constant symbol = "NODEC";
}

/// Diverts 5% of every transfer to the issuer, whose own payments arrive whole.
contract TaxedToken is PlainToken("Taxed Token", "TAX", 18) {
    address private immutable issuer;

    constructor(address issuer_) {
        issuer = issuer_;
    }

    function _move(address from, address to, uint256 amount) internal override {
        uint256 tax = from == issuer ? 0 : amount / 20;
        if (tax != 0) super._move(from, issuer, tax);
        super._move(from, to, amount - tax);
    }
}

/// Can be bought and passed around, but nothing can be sent to its pool.
contract HoneypotToken is PlainToken("Honeypot Token", "HONEY", 18) {
    address private pool;

    function closePool(address pool_) external {
        pool = pool_;
    }

    function _move(address from, address to, uint256 amount) internal override {
        require(to != pool, "cannot be sold");
        super._move(from, to, amount);
    }
}

/// Returns false where other tokens revert. Freezing it fails a transfer that rehearsed well.
contract ReturnsFalseToken is PlainToken("Returns False Token", "FALSE", 18) {
    bool public frozen;

    function setFrozen(bool frozen_) external {
        frozen = frozen_;
    }

    function transfer(address to, uint256 amount) public override returns (bool) {
        return _canPay(msg.sender, amount) && super.transfer(to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) public override returns (bool) {
        return _canPay(from, amount) && allowance[from][msg.sender] >= amount && super.transferFrom(from, to, amount);
    }

    function _canPay(address from, uint256 amount) private view returns (bool) {
        return !frozen && balanceOf[from] >= amount;
    }
}
