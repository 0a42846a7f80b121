// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

import {Erc20, Ledger, Metadata} from "Tokens.sol";

interface IWrappedCoin {
    function deposit() external payable;
    function withdraw(uint256 amount) external;
}

/// Stands in for a standardised yield token (ERC-5115), of which Pendle ships none. It earns 4% a
/// year in simple interest, out of a reserve that it is given, and a hundredth of a reward token.
contract AccruingSy is Erc20, Metadata {
    address public immutable yieldToken;
    /// Whether the asset is the wrapped coin, so that the coin itself goes in and out too.
    bool private immutable takesCoin;
    address private immutable reward;
    uint256 private immutable created = block.timestamp;

    uint256 private rateWhenSet;
    uint256 private setAt;
    uint256 private discountBps;
    mapping(address => uint256) private rewardIndexOf;
    mapping(address => uint256) private rewardsOwed;

    constructor(address asset, bool takesCoin_, address reward_, uint8 decimals_)
        Metadata(string.concat("SY ", Metadata(asset).name()), string.concat("SY-", Metadata(asset).symbol()), decimals_)
    {
        (yieldToken, takesCoin, reward) = (asset, takesCoin_, reward_);
        setExchangeRate(10 ** (18 + Metadata(asset).decimals() - decimals_));
    }

    receive() external payable {}

    /// Open to anyone, so that a test can stage a loss or a donation.
    function setExchangeRate(uint256 rate) public {
        (rateWhenSet, setAt) = (rate, block.timestamp);
    }

    /// Has it pay out less than its rate says, as one does whose yield token has lost its peg.
    function setDiscount(uint256 bps) external {
        discountBps = bps;
    }

    function exchangeRate() public view returns (uint256) {
        return rateWhenSet + rateWhenSet * 4 * since(setAt) / (100 * 365 days);
    }

    function assetInfo() external view returns (uint8 kind, address asset, uint8 assetDecimals) {
        return (0, yieldToken, Metadata(yieldToken).decimals());
    }

    function getTokensIn() public view returns (address[] memory tokens) {
        tokens = new address[](takesCoin ? 2 : 1);
        tokens[0] = yieldToken;
    }

    function getTokensOut() external view returns (address[] memory) {
        return getTokensIn();
    }

    modifier accepted(address token) {
        require(token == yieldToken || takesCoin && token == address(0), "not a token of this SY");
        _;
    }

    function previewDeposit(address token, uint256 amount) public view accepted(token) returns (uint256) {
        return amount * 1e18 / exchangeRate();
    }

    function previewRedeem(address token, uint256 shares) public view accepted(token) returns (uint256) {
        return shares * exchangeRate() * (10_000 - discountBps) / 1e22;
    }

    function deposit(address receiver, address token, uint256 amount, uint256 least)
        external
        payable
        returns (uint256 shares)
    {
        shares = previewDeposit(token, amount);
        require(shares >= least, "too few shares");
        if (token == address(0)) IWrappedCoin(yieldToken).deposit{value: amount}();
        else require(Erc20(token).transferFrom(msg.sender, address(this), amount));
        settle(receiver);
        totalSupply += shares;
        balanceOf[receiver] += shares;
        emit Transfer(address(0), receiver, shares);
    }

    function redeem(address receiver, uint256 shares, address token, uint256 least, bool sentHere)
        external
        returns (uint256 amount)
    {
        amount = previewRedeem(token, shares);
        require(amount >= least, "too few tokens");
        _move(sentHere ? address(this) : msg.sender, address(0), shares);
        totalSupply -= shares;
        if (token == address(0)) {
            IWrappedCoin(yieldToken).withdraw(amount);
            (bool paid,) = receiver.call{value: amount}("");
            require(paid);
        } else {
            require(Erc20(token).transfer(receiver, amount));
        }
    }

    function getRewardTokens() external view returns (address[] memory tokens) {
        tokens = new address[](1);
        tokens[0] = reward;
    }

    function rewardIndexesCurrent() external view returns (uint256[] memory indexes) {
        indexes = new uint256[](1);
        indexes[0] = rewardIndex();
    }

    function claimRewards(address user) external returns (uint256[] memory amounts) {
        settle(user);
        amounts = new uint256[](1);
        (amounts[0], rewardsOwed[user]) = (rewardsOwed[user], 0);
        if (amounts[0] > 0) Ledger(reward).mint(user, amounts[0]);
    }

    function _move(address from, address to, uint256 amount) internal override {
        settle(from);
        settle(to);
        super._move(from, to, amount);
    }

    /// The reward for 10^18 units held from the start. Pendle counts from 1.
    function rewardIndex() private view returns (uint256) {
        return 1 + since(created) * 10 ** (34 - decimals) / 365 days;
    }

    function settle(address user) private {
        uint256 index = rewardIndex();
        if (index <= rewardIndexOf[user]) return;
        rewardsOwed[user] += balanceOf[user] * (index - rewardIndexOf[user]) / 1e18;
        rewardIndexOf[user] = index;
    }
}

/// Stands in for Pendle's gauge controller. It pays every market a thousandth of a PENDLE a second.
contract SteadyGauge {
    address public immutable pendle;
    mapping(address => uint256) private paidUntil;

    constructor(address pendle_) {
        pendle = pendle_;
    }

    function redeemMarketReward() external {
        if (paidUntil[msg.sender] != 0) Ledger(pendle).mint(msg.sender, since(paidUntil[msg.sender]) * 1e15);
        paidUntil[msg.sender] = block.timestamp;
    }
}

/// Every start sets the devnet's clock anew, which may take it back a little.
function since(uint256 time) view returns (uint256) {
    return block.timestamp > time ? block.timestamp - time : 0;
}
