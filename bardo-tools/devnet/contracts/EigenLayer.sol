// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

// Stand-ins for the two parts of EigenLayer whose code its crate lacks. Anyone may pause and limit.

interface IToken {
    function balanceOf(address owner) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
}

interface IStrategyManager {
    function stakerDepositShares(address staker, address strategy) external view returns (uint256);
}

contract OpenPauserRegistry {
    function isPauser(address) external pure returns (bool) {
        return true;
    }
}

/// Shares of one token's balance, with deposit limits, as in `StrategyBaseTVLLimits`.
contract Strategy {
    /// Added to both the shares and the balance, against inflation of a share's price.
    uint256 private constant VIRTUAL = 1000;

    IStrategyManager private immutable manager;
    IToken public immutable underlyingToken;
    uint256 public totalShares;
    uint256 private pauses;
    uint256 private perDeposit = type(uint256).max;
    uint256 private inAll = type(uint256).max;

    constructor(IStrategyManager manager_, IToken token) {
        (manager, underlyingToken) = (manager_, token);
    }

    modifier managed(IToken token, uint8 pauseIndex) {
        require(msg.sender == address(manager) && token == underlyingToken && !paused(pauseIndex));
        _;
    }

    function pause(uint256 flags) external {
        pauses = flags;
    }

    function paused(uint8 index) public view returns (bool) {
        return (pauses >> index) & 1 == 1;
    }

    function setTVLLimits(uint256 perDeposit_, uint256 inAll_) external {
        (perDeposit, inAll) = (perDeposit_, inAll_);
    }

    function getTVLLimits() external view returns (uint256, uint256) {
        return (perDeposit, inAll);
    }

    /// The manager has already sent the tokens.
    function deposit(IToken token, uint256 amount) external managed(token, 0) returns (uint256 minted) {
        require(amount <= perDeposit && held() <= inAll, "over the limit");
        minted = amount * (totalShares + VIRTUAL) / (held() + VIRTUAL - amount);
        require(minted != 0, "no shares");
        totalShares += minted;
    }

    function withdraw(address to, IToken token, uint256 shares) external managed(token, 1) {
        uint256 amount = sharesToUnderlyingView(shares);
        totalShares -= shares;
        token.transfer(to, amount);
    }

    function sharesToUnderlyingView(uint256 shares) public view returns (uint256) {
        return shares * (held() + VIRTUAL) / (totalShares + VIRTUAL);
    }

    function userUnderlyingView(address user) external view returns (uint256) {
        return sharesToUnderlyingView(manager.stakerDepositShares(user, address(this)));
    }

    function held() private view returns (uint256) {
        return underlyingToken.balanceOf(address(this));
    }
}
