//! Aave's interfaces, as of version 3.7.

bardo_tools::sol! {
    #[derive(Debug)]
    interface IPool {
        struct ReserveConfiguration { uint256 data; }

        struct ReserveData {
            ReserveConfiguration configuration;
            uint128 liquidityIndex;
            uint128 supplyRate;
            uint128 borrowIndex;
            uint128 borrowRate;
            uint128 stableRate;
            uint40 lastUpdate;
            uint16 id;
            address depositToken;
            address stableDebtToken;
            address debtToken;
            address rateStrategy;
            uint128 accruedToTreasury;
            uint128 unbacked;
            uint128 isolatedDebt;
        }

        struct ModeTerms { uint16 ltv; uint16 threshold; uint16 bonus; }

        function ADDRESSES_PROVIDER() external view returns (address);
        function FLASHLOAN_PREMIUM_TOTAL() external view returns (uint128);
        function getReservesList() external view returns (address[]);
        function getReserveData(address asset) external view returns (ReserveData);
        function getVirtualUnderlyingBalance(address asset) external view returns (uint128);
        function getEModeCategoryCollateralConfig(uint8 id) external view returns (ModeTerms);
        function getEModeCategoryLabel(uint8 id) external view returns (string);
        function getEModeCategoryCollateralBitmap(uint8 id) external view returns (uint128);
        function getEModeCategoryBorrowableBitmap(uint8 id) external view returns (uint128);
        function getEModeCategoryLtvzeroBitmap(uint8 id) external view returns (uint128);
        function getIsEModeCategoryIsolated(uint8 id) external view returns (bool);
        function getUserEMode(address user) external view returns (uint256);
        function getUserConfiguration(address user) external view returns (ReserveConfiguration);
        function getUserAccountData(address user) external view returns (uint256 collateral, uint256 debt, uint256 available, uint256 threshold, uint256 ltv, uint256 health);

        function supply(address asset, uint256 amount, address owner, uint16 referral) external;
        function withdraw(address asset, uint256 amount, address to) external returns (uint256);
        function borrow(address asset, uint256 amount, uint256 mode, uint16 referral, address owner) external;
        function repay(address asset, uint256 amount, uint256 mode, address owner) external returns (uint256);
        function setUserUseReserveAsCollateral(address asset, bool enabled) external;
        function setUserEMode(uint8 id) external;
        function flashLoanSimple(address receiver, address asset, uint256 amount, bytes data, uint16 referral) external;
    }

    function getPriceOracle() external view returns (address);
    function getAssetPrice(address asset) external view returns (uint256);
}
