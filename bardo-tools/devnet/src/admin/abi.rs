//! The contract interfaces that the admin client uses.

alloy_sol_types::sol! {
    struct PoolKey {
        address currency0;
        address currency1;
        uint24 fee;
        int24 tickSpacing;
        address hooks;
    }

    struct Market {
        uint8 version;
        address venue;
        PoolKey key;
    }

    struct TickRange {
        int24 lower;
        int24 upper;
        uint128 liquidity;
    }

    interface MarketMaker {
        event TokenDeployed(address token);
        event Bought(uint256 amount);

        function deployToken(string symbol, uint8 decimals);
        function pay(address token, address[] recipients, uint256 amount);
        function addReserves(Market market, uint256 amount0, uint256 amount1);
        function addRanges(Market market, TickRange[] ranges);
        function sell(Market market, bool zeroForOne, uint256 amount, uint160 limit);
    }

    interface Erc20 {
        function balanceOf(address owner) returns (uint256);
    }

    interface Feed {
        function updateAnswer(int256 answer);
    }

    interface Multicall3 {
        struct Call3 {
            address target;
            bool allowFailure;
            bytes data;
        }

        struct Outcome {
            bool success;
            bytes data;
        }

        function aggregate3(Call3[] calls) returns (Outcome[] outcomes);
    }

    interface V2 {
        event PairCreated(address indexed token0, address indexed token1, address pair, uint256 count);

        function createPair(address a, address b);
        function getReserves() returns (uint256 reserve0, uint256 reserve1);
    }

    interface V3 {
        event PoolCreated(
            address indexed token0, address indexed token1, uint24 indexed fee, int24 tickSpacing, address pool
        );

        function enableFeeAmount(uint24 fee, int24 tickSpacing);
        function createPool(address a, address b, uint24 fee);
        function initialize(uint160 sqrtPriceX96);
        function slot0() returns (uint160 sqrtPriceX96);
    }

    interface V4 {
        function initialize(PoolKey key, uint160 sqrtPriceX96);
        function getSlot0(bytes32 id) returns (uint160 sqrtPriceX96);
    }
}
