// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

import {Erc20, PlainToken} from "./Tokens.sol";
import {IPoolManager, IV2Pair, IV3Pool, PoolKey, V4Position, V4Swap} from "./Uniswap.sol";

/// Provides liquidity and trades out of its own inventory, straight against the pools, so that no
/// account needs an approval or ends up with a position. It trusts every caller.
contract MarketMaker {
    /// A pool of any version. `venue` is the pair, the pool or the v4 manager.
    struct Market {
        uint8 version;
        address venue;
        PoolKey key;
    }

    struct Range {
        int24 lower;
        int24 upper;
        uint128 liquidity;
    }

    event TokenDeployed(address token);
    event Bought(uint256 amount);

    receive() external payable {}

    function deployToken(string calldata symbol, uint8 decimals) external {
        PlainToken token = new PlainToken(symbol, symbol, decimals);
        // The most that one position can need, at the most extreme price, is about 2^192.
        token.mint(address(this), 1 << 224);
        emit TokenDeployed(address(token));
    }

    function pay(address token, address[] calldata recipients, uint256 amount) external {
        for (uint256 i; i < recipients.length; i++) {
            _pay(token, recipients[i], amount);
        }
    }

    function addReserves(Market calldata market, uint256 amount0, uint256 amount1) external {
        require(market.version == 2, "only a v2 pool takes reserves");
        _pay(market.key.currency0, market.venue, amount0);
        _pay(market.key.currency1, market.venue, amount1);
        IV2Pair(market.venue).mint(address(this));
    }

    function addRanges(Market calldata market, Range[] calldata ranges) external {
        require(market.version != 2, "a v2 pool has no tick ranges");
        for (uint256 i; i < ranges.length; i++) {
            Range calldata r = ranges[i];
            if (market.version == 3) {
                IV3Pool(market.venue).mint(address(this), r.lower, r.upper, r.liquidity, abi.encode(market.key));
            } else {
                V4Position memory position = V4Position(r.lower, r.upper, int256(uint256(r.liquidity)), 0);
                _unlock(market, abi.encodeCall(IPoolManager.modifyLiquidity, (market.key, position, "")));
            }
        }
    }

    /// Sells `amount`, or on v3 and v4 as much of it as takes the price to `limit`.
    function sell(Market calldata market, bool zeroForOne, uint256 amount, uint160 limit) external {
        address bought = zeroForOne ? market.key.currency1 : market.key.currency0;
        uint256 held = _balance(bought);
        if (market.version == 2) {
            _sellV2(market, zeroForOne, amount);
        } else if (market.version == 3) {
            IV3Pool(market.venue).swap(address(this), zeroForOne, int256(amount), limit, abi.encode(market.key));
        } else {
            V4Swap memory swap = V4Swap(zeroForOne, -int256(amount), limit);
            _unlock(market, abi.encodeCall(IPoolManager.swap, (market.key, swap, "")));
        }
        emit Bought(_balance(bought) - held);
    }

    function uniswapV3MintCallback(uint256 owed0, uint256 owed1, bytes calldata data) external {
        uniswapV3SwapCallback(int256(owed0), int256(owed1), data);
    }

    function uniswapV3SwapCallback(int256 owed0, int256 owed1, bytes calldata data) public {
        PoolKey memory key = abi.decode(data, (PoolKey));
        if (owed0 > 0) _pay(key.currency0, msg.sender, uint256(owed0));
        if (owed1 > 0) _pay(key.currency1, msg.sender, uint256(owed1));
    }

    function unlockCallback(bytes calldata data) external returns (bytes memory) {
        (PoolKey memory key, bytes memory action) = abi.decode(data, (PoolKey, bytes));
        int256 delta = abi.decode(_call(msg.sender, action, 0), (int256));
        _settle(key.currency0, int128(delta >> 128));
        _settle(key.currency1, int128(delta));
        return "";
    }

    function _sellV2(Market calldata market, bool zeroForOne, uint256 amount) private {
        (uint256 reserveIn, uint256 reserveOut,) = IV2Pair(market.venue).getReserves();
        if (!zeroForOne) (reserveIn, reserveOut) = (reserveOut, reserveIn);
        uint256 out = amount * 997 * reserveOut / (reserveIn * 1000 + amount * 997);
        _pay(zeroForOne ? market.key.currency0 : market.key.currency1, market.venue, amount);
        IV2Pair(market.venue).swap(zeroForOne ? 0 : out, zeroForOne ? out : 0, address(this), "");
    }

    function _unlock(Market calldata market, bytes memory action) private {
        IPoolManager(market.venue).unlock(abi.encode(market.key, action));
    }

    function _settle(address currency, int256 delta) private {
        IPoolManager manager = IPoolManager(msg.sender);
        if (delta >= 0) return manager.take(currency, address(this), uint256(delta));
        manager.sync(currency);
        if (currency == address(0)) return manager.settle{value: uint256(-delta)}();
        _pay(currency, msg.sender, uint256(-delta));
        manager.settle();
    }

    function _balance(address currency) private view returns (uint256) {
        return currency == address(0) ? address(this).balance : Erc20(currency).balanceOf(address(this));
    }

    function _pay(address currency, address to, uint256 amount) private {
        bytes memory result = currency == address(0)
            ? _call(to, "", amount)
            : _call(currency, abi.encodeCall(Erc20.transfer, (to, amount)), 0);
        require(result.length == 0 || abi.decode(result, (bool)), "the token returned false");
    }

    function _call(address target, bytes memory data, uint256 value) private returns (bytes memory) {
        (bool ok, bytes memory result) = target.call{value: value}(data);
        if (ok) return result;
        assembly ("memory-safe") {
            revert(add(result, 32), mload(result))
        }
    }
}
