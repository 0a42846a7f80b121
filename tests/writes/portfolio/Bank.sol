// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

interface IToken {
    function transfer(address to, uint256 value) external returns (bool);
    function transferFrom(address from, address to, uint256 value) external returns (bool);
}

/// Loans of USDC against WETH, in a protocol that the catalog has never heard of.
contract Bank {
    struct Loan { uint256 collateral; uint256 debt; bool unreadable; }

    IToken immutable weth;
    IToken immutable usdc;
    mapping(address => Loan) public loans;

    constructor(IToken weth_, IToken usdc_) { (weth, usdc) = (weth_, usdc_); }

    function set(address owner, uint256 collateral, uint256 debt, bool unreadable) external {
        loans[owner] = Loan(collateral, debt, unreadable);
    }

    function close() external {
        Loan memory loan = loans[msg.sender];
        delete loans[msg.sender];
        usdc.transferFrom(msg.sender, address(this), loan.debt);
        weth.transfer(msg.sender, loan.collateral);
    }

    function give(address to) external {
        require(loans[msg.sender].debt == 0, "repay first");
        loans[to] = loans[msg.sender];
        delete loans[msg.sender];
    }
}
