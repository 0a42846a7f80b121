//! The contract interfaces that the tests check the chain through.

alloy_sol_types::sol! {
    interface Erc20 {
        function name() returns (string);
        function symbol() returns (string);
        function decimals() returns (uint8);
        function allowance(address owner, address spender) returns (uint256);
        function approve(address spender, uint256 amount);
        function transfer(address to, uint256 amount) returns (bool);
    }

    interface Odd {
        function symbol() returns (bytes32);
        function setFrozen(bool frozen);
    }

    interface Usdc {
        function pause();
        function transferWithAuthorization(
            address from, address to, uint256 value, uint256 validAfter, uint256 validBefore,
            bytes32 nonce, bytes signature
        );
    }

    interface Feed {
        function latestRoundData()
            returns (uint80 round, int256 answer, uint256 startedAt, uint256 updatedAt);
    }

    interface Multicall3 {
        function getCurrentBlockTimestamp() returns (uint256);
    }

    interface Permit2 {
        function approve(address token, address spender, uint160 amount, uint48 expiration);
    }

    interface Router {
        function execute(bytes commands, bytes[] inputs);
    }

    interface Vault {
        function deposit(uint256 assets, address receiver);
    }

    interface V2 {
        function getAmountsOut(uint256 amountIn, address[] path) returns (uint256[]);
    }

    interface V3 {
        struct Tick {
            int24 tick;
            int128 liquidityNet;
            uint128 liquidityGross;
        }

        function factory() returns (address);
        function slot0() returns (uint160 price, int24 tick, uint16 index, uint16 observations);
        function observe(uint32[] secondsAgo) returns (int56[] tickCumulatives);
        function getPopulatedTicksInWord(address pool, int16 word) returns (Tick[]);
        function quoteExactInput(bytes path, uint256 amountIn) returns (uint256);
    }

    interface V4 {
        struct PoolKey {
            address currency0;
            address currency1;
            uint24 fee;
            int24 tickSpacing;
            address hooks;
        }

        struct Quote {
            PoolKey key;
            bool zeroForOne;
            uint128 amount;
            bytes hookData;
        }

        function poolManager() returns (address);
        function quoteExactInputSingle(Quote quote) returns (uint256);
        function quoteExactOutputSingle(Quote quote) returns (uint256);
    }
}
