//! The parts of Uniswap's contracts that this crate calls.
//!
//! A selector does not depend on return types, so those are widened to Rust's own integers, and
//! values that nothing reads are left off the end.
#![allow(missing_docs, clippy::too_many_arguments, reason = "the bindings are generated")]

bardo_tools::sol! {
    /// What the position managers of v3 and v4 share.
    interface Manager {
        event Transfer(address indexed from, address indexed to, uint256 indexed id);

        function ownerOf(uint256 id) external view returns (address);
        function safeTransferFrom(address from, address to, uint256 id) external;
        function multicall(bytes[] calls) external payable;
    }

    interface V3Manager {
        struct Mint {
            address token0; address token1; uint24 fee; int24 tickLower; int24 tickUpper;
            uint256 amount0; uint256 amount1; uint256 least0; uint256 least1; address recipient;
            uint256 deadline;
        }
        struct Increase {
            uint256 id; uint256 amount0; uint256 amount1; uint256 least0; uint256 least1;
            uint256 deadline;
        }
        struct Decrease { uint256 id; uint128 liquidity; uint256 least0; uint256 least1; uint256 deadline; }
        struct Collection { uint256 id; address recipient; uint128 most0; uint128 most1; }

        event IncreaseLiquidity(uint256 indexed id, uint128 liquidity, uint256 amount0, uint256 amount1);
        event DecreaseLiquidity(uint256 indexed id, uint128 liquidity, uint256 amount0, uint256 amount1);
        event Collect(uint256 indexed id, address recipient, uint256 amount0, uint256 amount1);

        function positions(uint256 id) external view returns (
            uint256 nonce, address operator, address token0, address token1, uint32 fee,
            int32 tickLower, int32 tickUpper, uint128 liquidity, uint256 growth0, uint256 growth1,
            uint256 owed0, uint256 owed1
        );
        function tokenOfOwnerByIndex(address owner, uint256 index) external view returns (uint256);
        function createAndInitializePoolIfNecessary(
            address token0, address token1, uint24 fee, uint160 sqrtPrice
        ) external payable;
        function mint(Mint terms) external payable;
        function increaseLiquidity(Increase terms) external payable;
        function decreaseLiquidity(Decrease terms) external payable;
        function collect(Collection terms) external payable;
        function burn(uint256 id) external payable;
        function refundETH() external payable;
        function unwrapWETH9(uint256 least, address recipient) external payable;
        function sweepToken(address token, uint256 least, address recipient) external payable;
    }

    interface V3Factory {
        function getPool(address a, address b, uint24 fee) external view returns (address);
        function feeAmountTickSpacing(uint24 fee) external view returns (int32);
    }

    interface V3Pool {
        event Initialize(uint160 sqrtPriceX96, int24 tick);

        function feeGrowthGlobal0X128() external view returns (uint256);
        function feeGrowthGlobal1X128() external view returns (uint256);
        function ticks(int24 tick) external view
            returns (uint128 gross, int128 net, uint256 outside0, uint256 outside1);
    }

    interface V4Manager {
        function getPoolAndPositionInfo(uint256 id) external view returns (
            address currency0, address currency1, uint32 fee, int32 tickSpacing, address hooks,
            bytes32 info
        );
        function getPositionLiquidity(uint256 id) external view returns (uint128);
        function modifyLiquidities(bytes actions, uint256 deadline) external payable;
    }

    interface V4PoolManager {
        struct Key { address currency0; address currency1; uint24 fee; int24 tickSpacing; address hooks; }

        function initialize(Key key, uint160 sqrtPrice) external;
    }

    interface V4StateView {
        function getPositionInfo(bytes32 pool, address owner, int24 lower, int24 upper, bytes32 salt)
            external view returns (uint128 liquidity, uint256 growth0, uint256 growth1);
        function getFeeGrowthInside(bytes32 pool, int24 lower, int24 upper)
            external view returns (uint256 growth0, uint256 growth1);
    }

    interface V2Factory {
        function getPair(address a, address b) external view returns (address);
        function feeTo() external view returns (address);
    }

    interface V2Pair {
        function kLast() external view returns (uint256);
    }

    interface V2Router {
        function addLiquidity(
            address a, address b, uint256 amount_a, uint256 amount_b, uint256 least_a, uint256 least_b,
            address to, uint256 deadline
        ) external;
        function addLiquidityETH(
            address token, uint256 amount, uint256 least, uint256 least_coin, address to, uint256 deadline
        ) external payable;
        function removeLiquidity(
            address a, address b, uint256 shares, uint256 least_a, uint256 least_b, address to,
            uint256 deadline
        ) external;
        function removeLiquidityETH(
            address token, uint256 shares, uint256 least, uint256 least_coin, address to, uint256 deadline
        ) external;
    }
}
