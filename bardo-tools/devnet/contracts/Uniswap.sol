// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

// The few Uniswap entry points that the devnet's own contracts call.

interface IV2Pair {
    function getReserves() external view returns (uint256, uint256, uint256);
    function mint(address to) external;
    function swap(uint256 out0, uint256 out1, address to, bytes calldata data) external;
}

interface IV3Pool {
    function mint(address to, int24 lower, int24 upper, uint128 liquidity, bytes calldata data) external;
    function swap(address to, bool zeroForOne, int256 amount, uint160 limit, bytes calldata data) external;
}

struct PoolKey {
    address currency0;
    address currency1;
    uint24 fee;
    int24 tickSpacing;
    address hooks;
}

struct V4Swap {
    bool zeroForOne;
    /// Negative for an exact input.
    int256 amount;
    uint160 limit;
}

struct V4Position {
    int24 lower;
    int24 upper;
    int256 liquidity;
    bytes32 salt;
}

/// A delta packs two int128 amounts, currency0's in the high half. Positive is owed to the caller.
interface IPoolManager {
    function unlock(bytes calldata data) external;
    function modifyLiquidity(PoolKey calldata, V4Position calldata, bytes calldata) external returns (int256 delta);
    function swap(PoolKey calldata, V4Swap calldata, bytes calldata) external returns (int256 delta);
    function sync(address currency) external;
    function settle() external payable;
    function take(address currency, address to, uint256 amount) external;
}
