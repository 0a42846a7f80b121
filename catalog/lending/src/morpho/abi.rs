//! Morpho Blue's interfaces. The contract cannot be upgraded.

bardo_tools::sol! {
    #[derive(Debug)]
    interface IMorpho {
        #[derive(Copy)]
        struct Params { address loan; address collateral; address oracle; address irm; uint256 lltv; }
        #[derive(Copy)]
        struct Totals { uint128 supplied; uint128 supplyShares; uint128 borrowed; uint128 borrowShares; uint128 lastUpdate; uint128 fee; }

        event Supply(bytes32 indexed id, address indexed caller, address indexed owner, uint256 assets, uint256 shares);
        event SupplyCollateral(bytes32 indexed id, address indexed caller, address indexed owner, uint256 assets);

        function idToMarketParams(bytes32 id) external view returns (Params);
        function market(bytes32 id) external view returns (Totals);
        function position(bytes32 id, address owner) external view returns (uint256 supplyShares, uint128 borrowShares, uint128 collateral);

        function accrueInterest(Params market) external;
        function supply(Params market, uint256 assets, uint256 shares, address owner, bytes data) external;
        function withdraw(Params market, uint256 assets, uint256 shares, address owner, address to) external;
        function borrow(Params market, uint256 assets, uint256 shares, address owner, address to) external;
        function repay(Params market, uint256 assets, uint256 shares, address owner, bytes data) external;
        function supplyCollateral(Params market, uint256 assets, address owner, bytes data) external;
        function withdrawCollateral(Params market, uint256 assets, address owner, address to) external;
    }

    function borrowRateView(IMorpho.Params market, IMorpho.Totals totals) external view returns (uint256);
    function price() external view returns (uint256);
}
