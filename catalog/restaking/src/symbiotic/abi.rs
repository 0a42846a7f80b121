//! Symbiotic's vault factory, and its vaults of versions 1 and 2.

bardo_tools::sol! {
    interface IFactory {
        function isEntity(address vault) external view returns (bool);
    }

    interface IVault {
        event Deposit(address indexed depositor, address indexed onBehalfOf, uint256 amount, uint256 shares);
        event Withdraw(address indexed withdrawer, address indexed claimer, uint256 amount, uint256 burnedShares, uint256 mintedShares);

        function version() external view returns (uint64);
        function collateral() external view returns (address);
        function slasher() external view returns (address);
        function epochDurationInit() external view returns (uint48);
        function epochDuration() external view returns (uint48);
        function depositWhitelist() external view returns (bool);
        function isDepositorWhitelisted(address account) external view returns (bool);
        function isDepositLimit() external view returns (bool);
        function depositLimit() external view returns (uint256);
        function activeStake() external view returns (uint256);
        function activeSharesOf(address account) external view returns (uint256);
        function activeBalanceOf(address account) external view returns (uint256);
        function withdrawalsOf(uint256 epoch, address account) external view returns (uint256);
        function isWithdrawalsClaimed(uint256 epoch, address account) external view returns (bool);
        function deposit(address onBehalfOf, uint256 amount) external returns (uint256, uint256);
        function redeem(address claimer, uint256 shares) external returns (uint256, uint256);
        function claimBatch(address recipient, uint256[] epochs) external returns (uint256);
    }
}
