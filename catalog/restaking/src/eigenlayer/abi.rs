//! EigenLayer's contracts, as they are since slashing came in with v1.3.

bardo_tools::sol! {
    interface IPausable {
        function paused(uint8 index) external view returns (bool);
    }

    interface IStrategy {
        function underlyingToken() external view returns (address);
        function sharesToUnderlyingView(uint256 shares) external view returns (uint256);
        function userUnderlyingView(address user) external view returns (uint256);
        function getTVLLimits() external view returns (uint256 perDeposit, uint256 inAll);
    }

    interface IDurationVault {
        function duration() external view returns (uint32);
        function withdrawalsOpen() external view returns (bool);
        function unlockTimestamp() external view returns (uint32);
    }

    interface IStrategyManager {
        function strategyIsWhitelistedForDeposit(address strategy) external view returns (bool);
        function stakerDepositShares(address staker, address strategy) external view returns (uint256);
        function depositIntoStrategy(address strategy, address token, uint256 amount) external returns (uint256);
    }

    #[derive(Debug)]
    interface IDelegation {
        struct Withdrawal {
            address staker;
            address delegatedTo;
            address withdrawer;
            uint256 nonce;
            uint32 startBlock;
            address[] strategies;
            uint256[] scaledShares;
        }
        struct Request { address[] strategies; uint256[] depositShares; address withdrawer; }
        struct Approval { bytes signature; uint256 expiry; }

        function allocationManager() external view returns (address);
        function minWithdrawalDelayBlocks() external view returns (uint32);
        function isOperator(address operator) external view returns (bool);
        function delegationApprover(address operator) external view returns (address);
        function operatorShares(address operator, address strategy) external view returns (uint256);
        function delegatedTo(address staker) external view returns (address);
        function isDelegated(address staker) external view returns (bool);
        function getDepositedShares(address staker) external view returns (address[] strategies, uint256[] shares);
        function getWithdrawableShares(address staker, address[] strategies) external view returns (uint256[] withdrawable, uint256[] deposited);
        function getQueuedWithdrawals(address staker) external view returns (Withdrawal[] withdrawals, uint256[][] shares);
        function cumulativeWithdrawalsQueued(address staker) external view returns (uint256);
        function pendingWithdrawals(bytes32 root) external view returns (bool);
        function delegateTo(address operator, Approval approval, bytes32 salt) external;
        function undelegate(address staker) external returns (bytes32[]);
        function queueWithdrawals(Request[] requests) external returns (bytes32[]);
        function completeQueuedWithdrawals(Withdrawal[] withdrawals, address[][] tokens, bool[] asTokens) external;
    }

    interface IAllocation {
        struct OperatorSet { address avs; uint32 id; }

        function getMaxMagnitude(address operator, address strategy) external view returns (uint64);
        function getEncumberedMagnitude(address operator, address strategy) external view returns (uint64);
        function getRegisteredSets(address operator) external view returns (OperatorSet[]);
    }
}
