//! The real managers, with a stand-in for the strategy.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_devnet::Protocol;
use bardo_tools_testkit::{assert_has, raw};

use super::{NOT_ALLOWED, OVER_LIMIT};
use crate::staking::{NOT_READY, number, wei};
use crate::support::{World, change};

sol! {
    interface IEigen {
        struct Set { address avs; uint32 id; }
        struct NewSet { uint32 id; address[] strategies; }
        struct Allocation { Set set; address[] strategies; uint64[] magnitudes; }
        struct Registration { address avs; uint32[] ids; bytes data; }
        struct Slash { address operator; uint32 id; address[] strategies; uint256[] wads; string why; }

        function allocationManager() external view returns (address);
        function eigenPodManager() external view returns (address);
        function updateAVSMetadataURI(address avs, string uri) external;
        function createOperatorSets(address avs, NewSet[] sets) external;
        function modifyAllocations(address operator, Allocation[] allocations) external;
        function registerForOperatorSets(address operator, Registration registration) external;
        function slashOperator(address avs, Slash slash) external;
        function modifyOperatorDetails(address operator, address approver) external;
        function addShares(address staker, address strategy, uint256 shares) external;
        function getWithdrawableShares(address staker, address[] strategies) external view returns (uint256[] left, uint256[] deposited);
        function getQueuedWithdrawalRoots(address staker) external view returns (bytes32[]);
        function sharesToUnderlyingView(uint256 shares) external view returns (uint256);
        function setTVLLimits(uint256 perDeposit, uint256 inAll) external;
        function pause(uint256 flags) external;
    }
}

const DEPOSIT: &str = "eigenlayer_deposit_lst";
const QUEUE: &str = "eigenlayer_queue_withdrawal";
const COMPLETE: &str = "eigenlayer_complete_withdrawal";
const POSITION: &str = "eigenlayer_get_position";
const PAUSED: &str = "EXECUTION_PROTOCOL_PAUSED";

fn steth(amount: &str) -> Value {
    json!({ "token": "stETH", "amount": amount })
}

/// A wallet with 3 stETH.
struct Restaker {
    world: World,
    delegation: Address,
    strategy: Address,
    operator: Address,
}

impl Restaker {
    async fn new() -> Self {
        let world = World::with_steth(&[Protocol::EigenLayer], "3").await;
        let [delegation, strategy, operator] = ["delegation_manager", "steth_strategy", "operator"]
            .map(|name| world.devnet.contract(&format!("eigenlayer_{name}")));
        Self { world, delegation, strategy, operator }
    }

    /// It has deposited them all, and delegated.
    async fn delegated() -> Self {
        let it = Self::new().await;
        it.world.allow(AllowKind::Venue, it.strategy).await;
        it.world.allow(AllowKind::Venue, it.operator).await;
        it.world.verified(DEPOSIT, steth("max")).await;
        it.world.verified("eigenlayer_delegate", json!({ "operator": it.operator })).await;
        it
    }

    /// What the contracts would pay for the whole deposit.
    async fn worth(&self) -> U256 {
        let (staker, strategies) = (self.world.address(), vec![self.strategy]);
        let call = IEigen::getWithdrawableSharesCall { staker, strategies };
        let shares = self.world.ask(self.delegation, call).await.left[0];
        self.world.ask(self.strategy, IEigen::sharesToUnderlyingViewCall { shares }).await
    }

    /// The operator puts up all of its stake for a service, which takes a quarter.
    async fn slash_a_quarter(&self) {
        let (admin, operator, strategies) =
            (self.world.devnet.admin(), self.operator, vec![self.strategy]);
        let manager = self.world.ask(self.delegation, IEigen::allocationManagerCall {}).await;
        // A service is asked to accept each operator. This code accepts anything.
        let (avs, id, none) = (Address::repeat_byte(0xa5), 1, U256::ZERO);
        admin.command("anvil_setCode", (avs, "0x60015f5260205ff3")).await.unwrap();
        admin.set_balance(avs, wei("1")).await.unwrap();
        let named = IEigen::updateAVSMetadataURICall { avs, uri: "none".into() };
        admin.send(avs, manager, named, none).await.unwrap();
        let sets = vec![IEigen::NewSet { id, strategies: strategies.clone() }];
        admin.send(avs, manager, IEigen::createOperatorSetsCall { avs, sets }, none).await.unwrap();

        let (set, magnitudes) = (IEigen::Set { avs, id }, vec![10_u64.pow(18)]);
        let allocations =
            vec![IEigen::Allocation { set, strategies: strategies.clone(), magnitudes }];
        let allocate = IEigen::modifyAllocationsCall { operator, allocations };
        admin.send(operator, manager, allocate, none).await.unwrap();
        let registration = IEigen::Registration { avs, ids: vec![id], data: Bytes::new() };
        let join = IEigen::registerForOperatorSetsCall { operator, registration };
        admin.send(operator, manager, join, none).await.unwrap();

        let slash =
            IEigen::Slash { operator, id, strategies, wads: vec![wei("0.25")], why: String::new() };
        admin.send(avs, manager, IEigen::slashOperatorCall { avs, slash }, none).await.unwrap();
    }
}

#[tokio::test]
async fn steth_is_restaked_earns_and_comes_back_after_the_delay() {
    let it = Restaker::delegated().await;
    let (world, admin) = (&it.world, it.world.devnet.admin());
    let token = world.devnet.token("stETH");
    admin.advance_time(24 * 3600).await.unwrap();
    admin.report_to_lido(10_000, false).await.unwrap();

    let position = world.look(POSITION, json!({})).await;
    let worth = it.worth().await;
    assert_eq!(raw(&position["deposits"][0]["amount"]), worth);
    assert!(worth.abs_diff(wei("3.03")) < U256::from(100), "{worth}");
    assert_eq!(position["operator"], it.operator.to_string());

    world.verified(QUEUE, steth("1")).await;
    world.verified("eigenlayer_undelegate", json!({})).await;
    let position = world.look(POSITION, json!({})).await;
    assert_eq!((&position["deposits"], &position["operator"]), (&json!([]), &Value::Null));
    let roots =
        world.ask(it.delegation, IEigen::getQueuedWithdrawalRootsCall { staker: world.address() });
    let (first, second) = (&position["withdrawals"][0], &position["withdrawals"][1]);
    assert_eq!(json!([first["root"], second["root"]]), json!(roots.await));
    assert!(raw(&first["holdings"][0]["amount"]).abs_diff(wei("1")) < U256::from(5));
    assert!(world.round_trips(POSITION, json!({})).await <= 3);

    let due = first["ready_at_block"].as_u64().unwrap();
    admin.mine(due - 1 - admin.block_number().await.unwrap()).await.unwrap();
    assert_has!(
        world.refused(NOT_READY, COMPLETE, json!({})).await,
        format!("block {due}, at about 20")
    );
    admin.mine(1).await.unwrap();
    world.refused(NOT_READY, COMPLETE, json!({ "root": second["root"] })).await;
    for _ in 0..2 {
        world.verified(COMPLETE, json!({})).await;
    }
    assert!(world.balance(token).await.abs_diff(worth) < U256::from(10));
    world.refused("VALIDATION_NOTHING_TO_DO", COMPLETE, json!({})).await;
}

#[tokio::test]
async fn slashing_cuts_the_deposit_and_the_queued_withdrawal() {
    let it = Restaker::delegated().await;
    let world = &it.world;
    world.write(QUEUE, steth("1")).await;
    it.slash_a_quarter().await;
    let is_near = |amount: &Value, whole| raw(amount).abs_diff(wei(whole)) < U256::from(10);

    let position = world.look(POSITION, json!({})).await;
    let deposit = &position["deposits"][0];
    assert_eq!(raw(&deposit["amount"]), it.worth().await);
    assert!(
        is_near(&deposit["amount"], "1.5") && is_near(&deposit["slashed"], "0.5"),
        "{deposit:#}"
    );
    assert!(is_near(&position["withdrawals"][0]["holdings"][0]["amount"], "0.75"));
    assert!((world.held_in("eigenlayer").await.1 - 6_750.0).abs() < 0.1);

    let operator = world.look("eigenlayer_get_operator", json!({ "operator": it.operator })).await;
    let stake = &operator["stakes"][0];
    assert_eq!([&stake["slashed_percent"], &stake["slashable_percent"]].map(number), [25.0, 100.0]);
    assert!(is_near(&stake["amount"], "1.5") && operator["operator_sets"][0]["id"] == 1);

    // Amounts are in what is left, not in the shares that were deposited.
    assert_has!(
        world.refused("WALLET_INSUFFICIENT_BALANCE", QUEUE, steth("1.6")).await,
        "worth 1."
    );
    world.verified(QUEUE, steth("1")).await;
    assert!(it.worth().await.abs_diff(wei("0.5")) < U256::from(10));
    world.verified(QUEUE, steth("max")).await;
    world.devnet.admin().mine(11).await.unwrap();
    let paid = change(&world.verified(COMPLETE, json!({})).await, world.devnet.token("stETH"));
    assert!(U256::from(paid).abs_diff(wei("2.25")) < U256::from(20), "{paid}");
}

#[tokio::test]
async fn the_owner_must_allow_the_strategy_and_the_operator() {
    let Restaker { world, strategy, operator, delegation } = Restaker::new().await;
    let delegate = json!({ "operator": operator });
    assert_has!(world.refused(NOT_ALLOWED, DEPOSIT, steth("1")).await, strategy);
    assert_has!(
        world.refused(NOT_ALLOWED, "eigenlayer_delegate", delegate.clone()).await,
        operator
    );
    world.refused("DATA_NO_STRATEGY", DEPOSIT, json!({ "token": "WETH", "amount": "1" })).await;
    world.refused("DATA_NO_OPERATOR", "eigenlayer_delegate", json!({ "operator": strategy })).await;
    world.refused("VALIDATION_NOTHING_TO_DO", "eigenlayer_undelegate", json!({})).await;

    world.allow(AllowKind::Venue, strategy).await;
    world.allow(AllowKind::Venue, operator).await;
    world.write(DEPOSIT, steth("1")).await;
    for approver in [strategy, Address::ZERO] {
        let call = IEigen::modifyOperatorDetailsCall { operator, approver };
        world.devnet.admin().send(operator, delegation, call, U256::ZERO).await.unwrap();
        let outcome = world.call("eigenlayer_delegate", delegate.clone()).await;
        assert_eq!(outcome.is_ok(), approver.is_zero(), "{outcome:?}");
    }
    world.refused("VALIDATION_CANNOT_DELEGATE", "eigenlayer_delegate", delegate).await;

    // A later deposit goes to the operator too. The way out stays open.
    for venue in [operator, strategy] {
        world.owner().disallow(AllowKind::Venue, venue.into(), None).await.unwrap();
        assert_has!(world.refused(NOT_ALLOWED, DEPOSIT, steth("1")).await, venue);
    }
    world.verified("eigenlayer_undelegate", json!({})).await;
}

#[tokio::test]
async fn caps_and_pauses_are_named() {
    let Restaker { world, strategy, delegation, .. } = Restaker::new().await;
    let admin = world.devnet.admin();
    world.allow(AllowKind::Venue, strategy).await;
    let limits = IEigen::setTVLLimitsCall { perDeposit: wei("1"), inAll: wei("1.5") };
    admin.execute(strategy, limits).await.unwrap();
    assert_has!(world.refused(OVER_LIMIT, DEPOSIT, steth("1.1")).await, "at most 1 stETH");
    world.write(DEPOSIT, steth("max")).await;
    assert_has!(world.refused(OVER_LIMIT, DEPOSIT, steth("1")).await, "at most 0.5");
    world.write(QUEUE, steth("0.5")).await;
    admin.mine(11).await.unwrap();

    let pause = async |at, flags: u8| {
        admin.execute(at, IEigen::pauseCall { flags: U256::from(flags) }).await.unwrap();
    };
    pause(world.devnet.contract("eigenlayer_strategy_manager"), 0b1).await;
    assert_has!(world.refused(PAUSED, DEPOSIT, steth("0.1")).await, "deposits");
    pause(strategy, 0b10).await;
    assert_has!(world.refused(PAUSED, COMPLETE, json!({})).await, strategy);
    pause(strategy, 0).await;
    pause(delegation, 0b010).await;
    assert_has!(world.refused(PAUSED, QUEUE, steth("max")).await, "new withdrawals");
    pause(delegation, 0b110).await;
    assert_has!(world.refused(PAUSED, COMPLETE, json!({})).await, "completion");
}

#[tokio::test]
async fn ether_in_validators_is_counted_and_never_moved() {
    let Restaker { world, delegation, .. } = &Restaker::delegated().await;
    let (admin, strategy) =
        (world.devnet.admin(), address!("0xbeaC0eeEeeeeEEeEeEEEEeeEEeEeeeEeeEEBEaC0"));
    let pods = world.ask(*delegation, IEigen::eigenPodManagerCall {}).await;
    admin.set_balance(*delegation, wei("1")).await.unwrap();
    let call = IEigen::addSharesCall { staker: world.address(), strategy, shares: wei("32") };
    admin.send(*delegation, pods, call, U256::ZERO).await.unwrap();

    assert!((world.held_in("eigenlayer").await.1 - 35.0 * 3_000.0).abs() < 0.1);
    world.refused("VALIDATION_NATIVE_RESTAKING", "eigenlayer_undelegate", json!({})).await;
    world.verified(QUEUE, steth("max")).await;
}

#[tokio::test]
async fn a_duration_vault_takes_no_deposit_and_names_the_end_of_its_lock() {
    let Restaker { world, strategy, delegation, .. } = Restaker::new().await;
    world.allow(AllowKind::Venue, strategy).await;
    world.verified(DEPOSIT, steth("1")).await;
    world.overlay(strategy, "Locked").await;
    assert_has!(world.refused("SAFETY_DEPOSIT_LOCKED", DEPOSIT, steth("1")).await, "63072000");
    // The devnet's managers are older than duration vaults, and do not ask one before they queue.
    world.verified(QUEUE, steth("0.1")).await;
    let pause = IEigen::pauseCall { flags: U256::from(0b10) };
    world.devnet.admin().execute(delegation, pause).await.unwrap();
    assert_has!(world.refused(NOT_READY, QUEUE, steth("max")).await, "2100", "markMatured");
}
