// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

interface Token {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

/// The lender of `examples/custom-lender`. Its prices are fixed, and it charges none of its rates.
/// To withdraw or repay everything, give the largest amount.
contract AcmePool {
    struct Reserve { uint256 price; uint256 threshold; uint256 supplyRate; uint256 borrowRate; uint256 supplied; uint256 free; }
    struct Balance { uint256 supplied; uint256 borrowed; }

    Token[] listed;
    mapping(Token => Reserve) public reserves;
    mapping(address => mapping(Token => Balance)) public balances;

    function list(Token token, uint256 price) external {
        listed.push(token);
        reserves[token] = Reserve(price, 0.8e18, 0.2e18, 0.3e18, 0, 0);
    }

    function tokens() external view returns (Token[] memory) {
        return listed;
    }

    function health(address owner) public view returns (uint256) {
        (uint256 cover, uint256 owed) = (0, 0);
        for (uint256 i; i < listed.length; i++) {
            (Reserve storage reserve, Balance storage held) = (reserves[listed[i]], balances[owner][listed[i]]);
            cover += held.supplied * reserve.price * reserve.threshold;
            owed += held.borrowed * reserve.price;
        }
        return owed == 0 ? type(uint256).max : cover / owed;
    }

    function supply(Token token, uint256 amount) external {
        balances[msg.sender][token].supplied += amount;
        reserves[token].supplied += amount;
        take(token, amount);
    }

    function withdraw(Token token, uint256 amount) external {
        if (amount == type(uint256).max) amount = balances[msg.sender][token].supplied;
        balances[msg.sender][token].supplied -= amount;
        reserves[token].supplied -= amount;
        pay(token, amount);
    }

    function borrow(Token token, uint256 amount) external {
        balances[msg.sender][token].borrowed += amount;
        pay(token, amount);
    }

    function repay(Token token, uint256 amount) external {
        if (amount == type(uint256).max) amount = balances[msg.sender][token].borrowed;
        balances[msg.sender][token].borrowed -= amount;
        take(token, amount);
    }

    function take(Token token, uint256 amount) private {
        reserves[token].free += amount;
        token.transferFrom(msg.sender, address(this), amount);
    }

    function pay(Token token, uint256 amount) private {
        require(health(msg.sender) >= 1e18, "too little collateral");
        reserves[token].free -= amount;
        token.transfer(msg.sender, amount);
    }
}
