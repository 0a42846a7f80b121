//! The parts of Uniswap's contracts that this crate calls.
//!
//! A selector does not depend on return types, so those are widened to Rust's own integers, and
//! values that nothing reads are left off the end.
#![allow(missing_docs, reason = "the bindings are generated")]

bardo_tools::sol! {
    interface UniversalRouter {
        function execute(bytes commands, bytes[] inputs, uint256 deadline) external payable;
    }

    interface V2Factory {
        function getPair(address a, address b) external view returns (address);
        function feeTo() external view returns (address);
    }

    interface V2Pair {
        function getReserves() external view returns (uint128 reserve0, uint128 reserve1);
    }

    interface V3Factory {
        function getPool(address a, address b, uint24 fee) external view returns (address);
    }

    interface V3Pool {
        function token0() external view returns (address);
        function token1() external view returns (address);
        function fee() external view returns (uint24);
        function tickSpacing() external view returns (int32);
        function slot0() external view returns (
            uint256 sqrtPrice, int32 tick, uint16 index, uint16 count, uint16 next, uint8 feeProtocol
        );
        function liquidity() external view returns (uint128);
        function tickBitmap(int16 word) external view returns (uint256);
        function ticks(int24 tick) external view returns (uint128 gross, int128 net);
        function observe(uint32[] secondsAgo) external view
            returns (int64[] tickCumulatives, uint160[] secondsPerLiquidity);
    }

    interface V4StateView {
        function getSlot0(bytes32 id) external view
            returns (uint256 sqrtPrice, int32 tick, uint32 protocolFee, uint32 lpFee);
        function getLiquidity(bytes32 id) external view returns (uint128);
        function getTickBitmap(bytes32 id, int16 word) external view returns (uint256);
        function getTickLiquidity(bytes32 id, int24 tick) external view
            returns (uint128 gross, int128 net);
    }

    interface V4PositionManager {
        function poolKeys(bytes25 id) external view returns (
            address currency0, address currency1, uint32 fee, int32 tickSpacing, address hooks
        );
    }

    interface V4Quoter {
        struct Key { address currency0; address currency1; uint24 fee; int24 tickSpacing; address hooks; }
        struct Single { Key key; bool zeroForOne; uint128 amount; bytes hookData; }

        function quoteExactInputSingle(Single swap) external returns (uint128 amount, uint64 gas);
        function quoteExactOutputSingle(Single swap) external returns (uint128 amount, uint64 gas);
    }
}
