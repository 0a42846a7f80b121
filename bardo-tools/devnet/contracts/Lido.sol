// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

// Stand-ins for Lido, whose code no package ships. A test compares every function, event and error
// with Lido's SDK. It reads them from this text, so each is declared on one line, and no variable is
// public. Anyone may call what only Lido's roles can.

uint256 constant RAY = 1e27;

abstract contract Fungible {
    event Transfer(address indexed from, address indexed to, uint256 value);
    event Approval(address indexed owner, address indexed spender, uint256 value);

    mapping(address => mapping(address => uint256)) private allowances;

    function decimals() external pure returns (uint8) {
        return 18;
    }

    function allowance(address owner, address spender) external view returns (uint256) {
        return allowances[owner][spender];
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowances[msg.sender][spender] = amount;
        emit Approval(msg.sender, spender, amount);
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        move(msg.sender, to, amount);
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        uint256 allowed = allowances[from][msg.sender];
        require(allowed >= amount, "ALLOWANCE_EXCEEDED");
        if (allowed != type(uint256).max) {
            allowances[from][msg.sender] = allowed - amount;
            emit Approval(from, msg.sender, allowed - amount);
        }
        move(from, to, amount);
        return true;
    }

    function move(address from, address to, uint256 amount) internal virtual;
}

/// A balance is a share of the pooled ether. Both conversions round down, so a transfer can arrive
/// 1 or 2 wei short of what its log says, and sending a whole balance can leave a share behind.
contract StEth is Fungible {
    event Submitted(address indexed sender, uint256 amount, address referral);
    event TransferShares(address indexed from, address indexed to, uint256 sharesValue);
    event TokenRebased(uint256 indexed reportTimestamp, uint256 timeElapsed, uint256 preTotalShares, uint256 preTotalEther, uint256 postTotalShares, uint256 postTotalEther, uint256 sharesMintedAsFees);

    WithdrawalQueue private immutable queue;
    mapping(address => uint256) private shares;
    // A rate near the live one, and as uneven.
    uint256 private totalShares = 1_000_000 ether;
    uint256 private pooled = 1_213_579.246801357924680135 ether;

    bool private stakingPaused;
    uint256 private limitCeiling;
    uint256 private limitGrowth;
    uint256 private limitLeft;
    uint256 private limitBlock;

    constructor(WithdrawalQueue queue_) {
        queue = queue_;
        shares[address(0xdead)] = totalShares;
    }

    function name() external pure returns (string memory) {
        return "Liquid staked Ether 2.0";
    }

    function symbol() external pure returns (string memory) {
        return "stETH";
    }

    function totalSupply() external view returns (uint256) {
        return pooled;
    }

    function balanceOf(address owner) external view returns (uint256) {
        return getPooledEthByShares(shares[owner]);
    }

    function sharesOf(address owner) external view returns (uint256) {
        return shares[owner];
    }

    function getTotalPooledEther() external view returns (uint256) {
        return pooled;
    }

    function getSharesByPooledEth(uint256 amount) public view returns (uint256) {
        return amount * totalShares / pooled;
    }

    function getPooledEthByShares(uint256 count) public view returns (uint256) {
        return count * pooled / totalShares;
    }

    function isStakingPaused() external view returns (bool) {
        return stakingPaused;
    }

    function getCurrentStakeLimit() public view returns (uint256) {
        if (stakingPaused) return 0;
        if (limitCeiling == 0) return type(uint256).max;
        // A chain that takes this state as its genesis counts its blocks from 0 again.
        uint256 blocks = block.number > limitBlock ? block.number - limitBlock : 0;
        uint256 regrown = limitLeft + blocks * limitGrowth;
        return regrown < limitCeiling ? regrown : limitCeiling;
    }

    function setStakingLimit(uint256 ceiling, uint256 growthPerBlock) external {
        (limitCeiling, limitGrowth, limitLeft, limitBlock) = (ceiling, growthPerBlock, ceiling, block.number);
    }

    function pauseStaking() external {
        stakingPaused = true;
    }

    function submit(address referral) external payable returns (uint256 minted) {
        require(msg.value != 0, "ZERO_DEPOSIT");
        require(!stakingPaused, "STAKING_PAUSED");
        uint256 room = getCurrentStakeLimit();
        require(msg.value <= room, "STAKE_LIMIT");
        (limitLeft, limitBlock) = (room - msg.value, block.number);

        minted = getSharesByPooledEth(msg.value);
        shares[msg.sender] += minted;
        totalShares += minted;
        pooled += msg.value;
        emit Submitted(msg.sender, msg.value, referral);
        emit Transfer(address(0), msg.sender, getPooledEthByShares(minted));
        emit TransferShares(address(0), msg.sender, minted);
    }

    /// The one function that Lido lacks. It stands for the oracle's report on a day.
    function report(int64 gainPpm, bool finalizes) external {
        (uint256 sharesBefore, uint256 pooledBefore) = (totalShares, pooled);
        pooled = pooled * uint256(1e6 + int256(gainPpm)) / 1e6;
        uint256[] memory last = new uint256[](1);
        last[0] = queue.getLastRequestId();
        if (finalizes && last[0] > queue.getLastFinalizedRequestId()) {
            uint256 rate = pooled * RAY / totalShares;
            (uint256 owed, uint256 burned) = queue.prefinalize(last, rate);
            shares[address(queue)] -= burned;
            totalShares -= burned;
            pooled -= owed;
            queue.finalize{value: owed}(last[0], rate);
        }
        emit TokenRebased(block.timestamp, 1 days, sharesBefore, pooledBefore, totalShares, pooled, 0);
    }

    function move(address from, address to, uint256 amount) internal override {
        uint256 count = getSharesByPooledEth(amount);
        require(count <= shares[from], "BALANCE_EXCEEDED");
        shares[from] -= count;
        shares[to] += count;
        emit Transfer(from, to, amount);
        emit TransferShares(from, to, count);
    }
}

/// One token for each share of stETH.
contract WstEth is Fungible {
    StEth private immutable staked;
    mapping(address => uint256) private balances;
    uint256 private supply;

    constructor(StEth staked_) {
        staked = staked_;
    }

    function name() external pure returns (string memory) {
        return "Wrapped liquid staked Ether 2.0";
    }

    function symbol() external pure returns (string memory) {
        return "wstETH";
    }

    function totalSupply() external view returns (uint256) {
        return supply;
    }

    function balanceOf(address owner) external view returns (uint256) {
        return balances[owner];
    }

    function stETH() external view returns (address) {
        return address(staked);
    }

    function stEthPerToken() external view returns (uint256) {
        return staked.getPooledEthByShares(1 ether);
    }

    function getStETHByWstETH(uint256 amount) external view returns (uint256) {
        return staked.getPooledEthByShares(amount);
    }

    function getWstETHByStETH(uint256 amount) external view returns (uint256) {
        return staked.getSharesByPooledEth(amount);
    }

    function wrap(uint256 amount) external returns (uint256 minted) {
        require(amount != 0, "nothing to wrap");
        minted = staked.getSharesByPooledEth(amount);
        move(address(0), msg.sender, minted);
        staked.transferFrom(msg.sender, address(this), amount);
    }

    function unwrap(uint256 amount) external returns (uint256 paid) {
        require(amount != 0, "nothing to unwrap");
        paid = staked.getPooledEthByShares(amount);
        move(msg.sender, address(0), amount);
        staked.transfer(msg.sender, paid);
    }

    function move(address from, address to, uint256 amount) internal override {
        if (from == address(0)) supply += amount;
        else balances[from] -= amount;
        if (to == address(0)) supply -= amount;
        else balances[to] += amount;
        emit Transfer(from, to, amount);
    }
}

/// Each request is an NFT. It pays its stETH in ether, or less if a share has lost worth by the time
/// that it is finalised. Each finalisation leaves a checkpoint, whose number is a claim's hint.
contract WithdrawalQueue {
    struct Status { uint256 amountOfStETH; uint256 amountOfShares; address owner; uint256 timestamp; bool isFinalized; bool isClaimed; }
    struct Checkpoint { uint256 firstId; uint256 rate; }

    event Transfer(address indexed from, address indexed to, uint256 indexed tokenId);
    event WithdrawalRequested(uint256 indexed requestId, address indexed requestor, address indexed owner, uint256 amountOfStETH, uint256 amountOfShares);
    event WithdrawalClaimed(uint256 indexed requestId, address indexed owner, address indexed receiver, uint256 amountOfETH);
    event WithdrawalsFinalized(uint256 indexed from, uint256 indexed to, uint256 amountOfETHLocked, uint256 sharesToBurn, uint256 timestamp);

    error InvalidHint(uint256 hint);
    error InvalidRequestId(uint256 id);
    error InvalidRequestIdRange(uint256 first, uint256 last);
    error NotOwner(address sender, address owner);
    error RequestAlreadyClaimed(uint256 id);
    error RequestAmountTooLarge(uint256 amount);
    error RequestAmountTooSmall(uint256 amount);
    error RequestIdsNotSorted();
    error RequestNotFoundOrNotFinalized(uint256 id);
    error ResumedExpected();
    error CantSendValueRecipientMayHaveReverted();

    StEth private immutable staked;
    WstEth private immutable wrapped;
    // Both count from 1.
    Status[] private requests;
    Checkpoint[] private checkpoints;
    mapping(address => uint256[]) private owned;
    uint256 private lastFinalized;
    uint256 private resumesAt;
    bool private bunker;

    constructor() {
        staked = new StEth(this);
        wrapped = new WstEth(staked);
        requests.push();
        checkpoints.push();
    }

    function STETH() external view returns (address) {
        return address(staked);
    }

    function WSTETH() external view returns (address) {
        return address(wrapped);
    }

    function MIN_STETH_WITHDRAWAL_AMOUNT() public pure returns (uint256) {
        return 100;
    }

    function MAX_STETH_WITHDRAWAL_AMOUNT() public pure returns (uint256) {
        return 1000 ether;
    }

    function isPaused() public view returns (bool) {
        return block.timestamp < resumesAt;
    }

    function getResumeSinceTimestamp() external view returns (uint256) {
        return resumesAt;
    }

    function pauseFor(uint256 duration) external {
        resumesAt = duration == type(uint256).max ? duration : block.timestamp + duration;
    }

    function isBunkerModeActive() external view returns (bool) {
        return bunker;
    }

    function onOracleReport(bool isBunker, uint256, uint256) external {
        bunker = isBunker;
    }

    function getLastRequestId() public view returns (uint256) {
        return requests.length - 1;
    }

    function getLastFinalizedRequestId() external view returns (uint256) {
        return lastFinalized;
    }

    function getLastCheckpointIndex() public view returns (uint256) {
        return checkpoints.length - 1;
    }

    function unfinalizedStETH() external view returns (uint256 total) {
        for (uint256 id = lastFinalized + 1; id < requests.length; id++) total += requests[id].amountOfStETH;
    }

    function balanceOf(address owner) external view returns (uint256) {
        return owned[owner].length;
    }

    function ownerOf(uint256 id) public view returns (address) {
        if (known(id).isClaimed) revert RequestAlreadyClaimed(id);
        return requests[id].owner;
    }

    function transferFrom(address from, address to, uint256 id) external {
        if (ownerOf(id) != from || from != msg.sender) revert NotOwner(msg.sender, ownerOf(id));
        release(id);
        requests[id].owner = to;
        owned[to].push(id);
        emit Transfer(from, to, id);
    }

    function getWithdrawalRequests(address owner) external view returns (uint256[] memory) {
        return owned[owner];
    }

    function getWithdrawalStatus(uint256[] calldata ids) external view returns (Status[] memory found) {
        found = new Status[](ids.length);
        for (uint256 i; i < ids.length; i++) found[i] = known(ids[i]);
    }

    function requestWithdrawals(uint256[] calldata amounts, address owner) external returns (uint256[] memory ids) {
        ids = new uint256[](amounts.length);
        for (uint256 i; i < amounts.length; i++) {
            staked.transferFrom(msg.sender, address(this), amounts[i]);
            ids[i] = enqueue(amounts[i], owner);
        }
    }

    function requestWithdrawalsWstETH(uint256[] calldata amounts, address owner) external returns (uint256[] memory ids) {
        ids = new uint256[](amounts.length);
        for (uint256 i; i < amounts.length; i++) {
            wrapped.transferFrom(msg.sender, address(this), amounts[i]);
            ids[i] = enqueue(wrapped.unwrap(amounts[i]), owner);
        }
    }

    function prefinalize(uint256[] calldata batches, uint256 rate) public view returns (uint256 owed, uint256 burned) {
        for (uint256 id = lastFinalized + 1; id <= batches[batches.length - 1]; id++) {
            owed += payout(id, rate);
            burned += requests[id].amountOfShares;
        }
    }

    function finalize(uint256 lastId, uint256 rate) external payable {
        uint256 burned;
        for (uint256 id = lastFinalized + 1; id <= lastId; id++) {
            known(id).isFinalized = true;
            burned += requests[id].amountOfShares;
        }
        checkpoints.push(Checkpoint(lastFinalized + 1, rate));
        emit WithdrawalsFinalized(lastFinalized + 1, lastId, msg.value, burned, block.timestamp);
        lastFinalized = lastId;
    }

    /// As in Lido, each search starts at the hint before it, so one that finds nothing fails the next.
    function findCheckpointHints(uint256[] calldata ids, uint256 first, uint256 last) external view returns (uint256[] memory hints) {
        hints = new uint256[](ids.length);
        for (uint256 i; i < ids.length; i++) {
            if (i > 0 && ids[i] < ids[i - 1]) revert RequestIdsNotSorted();
            if (first == 0 || last > getLastCheckpointIndex()) revert InvalidRequestIdRange(first, last);
            for (uint256 hint = first; hint <= last; hint++) {
                if (known(ids[i]).isFinalized && covers(hint, ids[i])) hints[i] = hint;
            }
            first = hints[i];
        }
    }

    function getClaimableEther(uint256[] calldata ids, uint256[] calldata hints) external view returns (uint256[] memory amounts) {
        amounts = new uint256[](ids.length);
        for (uint256 i; i < ids.length; i++) {
            if (known(ids[i]).isFinalized && !requests[ids[i]].isClaimed) amounts[i] = claimable(ids[i], hints[i]);
        }
    }

    function claimWithdrawals(uint256[] calldata ids, uint256[] calldata hints) external {
        for (uint256 i; i < ids.length; i++) {
            uint256 id = ids[i];
            if (id > lastFinalized) revert RequestNotFoundOrNotFinalized(id);
            if (ownerOf(id) != msg.sender) revert NotOwner(msg.sender, ownerOf(id));
            release(id);
            requests[id].isClaimed = true;
            uint256 amount = claimable(id, hints[i]);
            (bool paid,) = msg.sender.call{value: amount}("");
            if (!paid) revert CantSendValueRecipientMayHaveReverted();
            emit WithdrawalClaimed(id, msg.sender, msg.sender, amount);
            emit Transfer(msg.sender, address(0), id);
        }
    }

    function enqueue(uint256 amount, address owner) private returns (uint256 id) {
        if (isPaused()) revert ResumedExpected();
        if (amount < MIN_STETH_WITHDRAWAL_AMOUNT()) revert RequestAmountTooSmall(amount);
        if (amount > MAX_STETH_WITHDRAWAL_AMOUNT()) revert RequestAmountTooLarge(amount);
        if (owner == address(0)) owner = msg.sender;
        uint256 count = staked.getSharesByPooledEth(amount);
        id = requests.length;
        requests.push(Status(amount, count, owner, block.timestamp, false, false));
        owned[owner].push(id);
        emit WithdrawalRequested(id, msg.sender, owner, amount, count);
        emit Transfer(address(0), owner, id);
    }

    /// The last id takes its place, so an owner's list is not in order, as in Lido.
    function release(uint256 id) private {
        uint256[] storage ids = owned[requests[id].owner];
        for (uint256 i; i < ids.length; i++) {
            if (ids[i] == id) ids[i] = ids[ids.length - 1];
        }
        ids.pop();
    }

    function known(uint256 id) private view returns (Status storage) {
        if (id == 0 || id >= requests.length) revert InvalidRequestId(id);
        return requests[id];
    }

    function covers(uint256 hint, uint256 id) private view returns (bool) {
        if (hint == 0 || hint >= checkpoints.length || id < checkpoints[hint].firstId) return false;
        return hint == getLastCheckpointIndex() || id < checkpoints[hint + 1].firstId;
    }

    function claimable(uint256 id, uint256 hint) private view returns (uint256) {
        if (!covers(hint, id)) revert InvalidHint(hint);
        return payout(id, checkpoints[hint].rate);
    }

    function payout(uint256 id, uint256 rate) private view returns (uint256) {
        (uint256 amount, uint256 count) = (requests[id].amountOfStETH, requests[id].amountOfShares);
        return amount * RAY / count > rate ? count * rate / RAY : amount;
    }
}
