// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

import {IPoolManager, PoolKey, V4Swap} from "./Uniswap.sol";

/// Keeps 1% of every swap, so that a quote computed from the pool's state alone is wrong.
contract SkimHook {
    function afterSwap(address, PoolKey calldata key, V4Swap calldata swap, int256 delta, bytes calldata)
        external
        returns (bytes4, int128)
    {
        // After a swap, a hook can only adjust the amount that the caller left open.
        bool openIs1 = swap.zeroForOne == (swap.amount < 0);
        int128 open = int128(openIs1 ? delta : delta >> 128);
        int128 skim = (open < 0 ? -open : open) / 100;
        IPoolManager(msg.sender).take(openIs1 ? key.currency1 : key.currency0, address(this), uint128(skim));
        return (this.afterSwap.selector, skim);
    }
}
