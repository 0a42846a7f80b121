//! The events of Uniswap's pools and factories.
#![allow(missing_docs, clippy::too_many_arguments, reason = "the bindings are generated")]

bardo_tools::sol! {
    #[derive(Debug)]
    interface V2 {
        event PairCreated(address indexed token0, address indexed token1, address pair, uint256 count);
        event Sync(uint112 reserve0, uint112 reserve1);
        event Swap(
            address indexed sender, uint256 amount0In, uint256 amount1In, uint256 amount0Out,
            uint256 amount1Out, address indexed to
        );
        event Mint(address indexed sender, uint256 amount0, uint256 amount1);
        event Burn(address indexed sender, uint256 amount0, uint256 amount1, address indexed to);
    }

    #[derive(Debug)]
    interface V3 {
        event PoolCreated(
            address indexed token0, address indexed token1, uint24 indexed fee, int24 tickSpacing,
            address pool
        );
        event Swap(
            address indexed sender, address indexed recipient, int256 amount0, int256 amount1,
            uint160 sqrtPriceX96, uint128 liquidity, int24 tick
        );
        event Mint(
            address sender, address indexed owner, int24 indexed tickLower, int24 indexed tickUpper,
            uint128 amount, uint256 amount0, uint256 amount1
        );
        event Burn(
            address indexed owner, int24 indexed tickLower, int24 indexed tickUpper, uint128 amount,
            uint256 amount0, uint256 amount1
        );
    }

    #[derive(Debug)]
    interface V4 {
        event Initialize(
            bytes32 indexed id, address indexed currency0, address indexed currency1, uint24 fee,
            int24 tickSpacing, address hooks, uint160 sqrtPriceX96, int24 tick
        );
        event Swap(
            bytes32 indexed id, address indexed sender, int128 amount0, int128 amount1,
            uint160 sqrtPriceX96, uint128 liquidity, int24 tick, uint24 fee
        );
        event ModifyLiquidity(
            bytes32 indexed id, address indexed sender, int24 tickLower, int24 tickUpper,
            int256 liquidityDelta, bytes32 salt
        );
    }
}
