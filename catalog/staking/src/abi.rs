//! Lido's contracts. A test compares each line with Lido's SDK.

bardo_tools::sol! {
    interface IStEth {
        event TokenRebased(uint256 indexed reportTimestamp, uint256 timeElapsed, uint256 preTotalShares, uint256 preTotalEther, uint256 postTotalShares, uint256 postTotalEther, uint256 sharesMintedAsFees);

        function submit(address referral) external payable returns (uint256);
        function isStakingPaused() external view returns (bool);
        function getCurrentStakeLimit() external view returns (uint256);
        function getTotalPooledEther() external view returns (uint256);
        function getPooledEthByShares(uint256 shares) external view returns (uint256);
        function getSharesByPooledEth(uint256 amount) external view returns (uint256);
        function sharesOf(address owner) external view returns (uint256);
    }

    interface IWstEth {
        function wrap(uint256 amount) external returns (uint256);
        function unwrap(uint256 amount) external returns (uint256);
    }

    interface IQueue {
        struct Status { uint256 amountOfStETH; uint256 amountOfShares; address owner; uint256 timestamp; bool isFinalized; bool isClaimed; }

        function MIN_STETH_WITHDRAWAL_AMOUNT() external view returns (uint256);
        function MAX_STETH_WITHDRAWAL_AMOUNT() external view returns (uint256);
        function isPaused() external view returns (bool);
        function getResumeSinceTimestamp() external view returns (uint256);
        function isBunkerModeActive() external view returns (bool);
        function unfinalizedStETH() external view returns (uint256);
        function getLastRequestId() external view returns (uint256);
        function getLastFinalizedRequestId() external view returns (uint256);
        function getLastCheckpointIndex() external view returns (uint256);
        function getWithdrawalRequests(address owner) external view returns (uint256[]);
        function getWithdrawalStatus(uint256[] ids) external view returns (Status[]);
        function findCheckpointHints(uint256[] ids, uint256 first, uint256 last) external view returns (uint256[]);
        function getClaimableEther(uint256[] ids, uint256[] hints) external view returns (uint256[]);
        function requestWithdrawals(uint256[] amounts, address owner) external returns (uint256[]);
        function requestWithdrawalsWstETH(uint256[] amounts, address owner) external returns (uint256[]);
        function claimWithdrawals(uint256[] ids, uint256[] hints) external;
        function transferFrom(address from, address to, uint256 id) external;
    }
}
