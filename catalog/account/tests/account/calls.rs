//! Contract reads, calldata and transactions, against bindings that are made at compile time.

use alloy_primitives::{Address, B256, Bytes, U256, hex};
use alloy_sol_types::{SolCall, SolValue};
use bardo_tools_runtime::chain::erc20::IERC20;
use bardo_tools_testkit::{Desk, assert_has, call};
use serde_json::{Value, json};

bardo_tools::sol! {
    function execute(bytes commands, bytes[] inputs, uint256 deadline);
    function multicall(bytes[] data);
    function getAmountsOut(uint256 amountIn, address[] path) returns (uint256[]);
}

#[tokio::test]
async fn any_view_function_is_read_by_its_signature() {
    let desk = Desk::open().await;
    let (devnet, router) = (&desk.devnet, desk.devnet.contract("v2_router"));
    let [weth, usdc] = ["WETH", "USDC"].map(|symbol| devnet.token(symbol));
    let own = getAmountsOutCall { amountIn: U256::from(10_u64.pow(15)), path: vec![weth, usdc] };
    let own: Vec<_> =
        devnet.admin().call(router, own).await.unwrap().iter().map(U256::to_string).collect();
    for function in [
        "getAmountsOut(uint256,address[])(uint256[])",
        " function getAmountsOut (uint amountIn, address[] memory path)\r\n external view returns (uint[] memory amounts); ",
    ] {
        let arguments = json!([1_000_000_000_000_000_u64, format!("[{weth}, {usdc}]")]);
        let read = desk
            .read(
                "data_read_contract",
                json!({ "contract": router, "function": function, "arguments": arguments }),
            )
            .await;
        assert_eq!(
            (&read["outputs"][0]["value"], &read["outputs"][0]["type"]),
            (&json!(own), &json!("uint256[]"))
        );
    }

    let ask = |contract: Address, function: &str, arguments: Value| json!({ "contract": contract, "function": function, "arguments": arguments });
    let bare = desk.read("data_read_contract", ask(usdc, "decimals()", json!([]))).await;
    assert_eq!(bare["data"], B256::with_last_byte(6).to_string());
    let hostile = desk
        .read(
            "data_read_contract",
            ask(devnet.odd_token("INJECTION"), "name() returns (string)", json!([])),
        )
        .await;
    let name = hostile["outputs"][0]["value"].as_str().unwrap();
    assert!(name.chars().count() == 200 && !name.contains(['\n', '\u{202e}']));
    for (arguments, cause) in [
        (ask(usdc, "balanceOf(address)", json!([])), "takes 1 `arguments`, not 0"),
        (ask(usdc, "f(uint8)", json!(["256"])), "item 1: Expected a string that holds a `uint8`"),
        (ask(usdc, "f(uint256)", json!([1e30])), "holds a `uint256`"),
        (
            ask(usdc, "f() returns (uint256[99999999999][])", json!([])),
            "Expected a function's signature",
        ),
        (ask(usdc, "decimals() returns (string)", json!([])), "returned other types"),
        (ask(usdc, "transfer(address,uint256)", json!([weth, "1"])), "outside text: \"ERC20"),
        (
            ask(Address::repeat_byte(9), "decimals() returns (uint8)", json!([])),
            "no contract there",
        ),
    ] {
        assert_has!(desk.refusal("data_read_contract", arguments).await, cause);
    }
}

#[tokio::test]
async fn a_call_that_changes_state_is_seen_by_no_read_beside_it() {
    let desk = Desk::open().await;
    let (ctx, dai, multicall) =
        (desk.context(), desk.devnet.token("DAI"), desk.devnet.contract("multicall3"));
    let spender = desk.devnet.account(1).address;
    let ask = |function, arguments| {
        call(
            &ctx,
            "data_read_contract",
            json!({ "contract": dai, "function": function, "arguments": arguments }),
        )
    };
    let (_, allowance) = tokio::join!(
        ask("approve(address,uint256)", json!([spender, "5"])),
        ask("allowance(address,address) returns (uint256)", json!([multicall, spender])),
    );
    assert_eq!(allowance.unwrap()["outputs"][0]["value"], "0");
}

#[tokio::test]
async fn calldata_is_decoded_with_the_calls_and_commands_inside_it() {
    let desk = Desk::open().await;
    let (to, value) = (Address::repeat_byte(0xab), U256::MAX);
    let decode = async |data: Vec<u8>| {
        desk.read("data_decode_calldata", json!({ "calldata": Bytes::from(data) })).await
    };
    let transfer = IERC20::transferCall { to, value }.abi_encode();
    let plain = decode(transfer.clone()).await;
    assert_eq!(plain["function"], "transfer(address,uint256)");
    assert_eq!(
        plain["arguments"][1],
        json!({ "name": "amount", "type": "uint256", "value": value.to_string() })
    );

    let swap =
        (to, U256::from(7), U256::from(6), vec![to, Address::ZERO], true).abi_encode_params();
    let router = executeCall {
        commands: [0x88, 0x3e].into(),
        inputs: vec![swap.into(), Bytes::new()],
        deadline: value,
    };
    let nested = decode(
        multicallCall { data: vec![transfer.clone().into(), router.abi_encode().into()] }
            .abi_encode(),
    )
    .await;
    assert_eq!(nested["calls"][0], plain);
    let commands = &nested["calls"][1]["calls"];
    assert_has!(commands[0]["function"], "V2_SWAP_EXACT_IN");
    assert_eq!(commands[0]["arguments"][3]["value"][0], to.to_string());
    assert_eq!(commands[1], json!({ "selector": "0x3e", "arguments": [] }));
    assert_eq!(decode(transfer[..40].to_vec()).await.get("function"), None);

    let own =
        json!({ "calldata": hex::encode_prefixed(&transfer), "function": "pay(address,uint256)" });
    assert_has!(desk.refusal("data_decode_calldata", own).await, "begins 0xa9059cbb");
    assert_has!(desk.refusal("data_decode_calldata", json!({ "calldata": "0x12" })).await, "4 to");
}

#[tokio::test]
async fn the_fields_of_nested_tuples_keep_their_names() {
    let arguments = (((U256::from(1), true), vec![(Address::ZERO, -2_i32)]), U256::from(3));
    let selector =
        &alloy_primitives::keccak256("f(((uint256,bool),(address,int32)[]),uint256)")[..4];
    let calldata = Bytes::from([selector, &arguments.abi_encode_params()].concat());
    let function = "f(( (uint a, bool b) inner , (address, int32)[] list) outer, uint last)";
    let given = json!({ "calldata": calldata, "function": function });
    let decoded = Desk::open().await.read("data_decode_calldata", given).await;
    let outer = json!({ "inner": { "a": "1", "b": true }, "list": [[Address::ZERO, "-2"]] });
    assert_eq!(decoded["arguments"][0]["value"], outer);
    assert_eq!(decoded["arguments"][1], json!({ "name": "last", "type": "uint256", "value": "3" }));
}

#[tokio::test]
async fn offsets_that_share_their_bytes_are_not_decoded() {
    const COUNT: usize = 1_000;
    let words = [32, COUNT].into_iter().chain([32 * COUNT; COUNT]).chain([32_000]);
    let head = words.flat_map(|word| U256::from(word).to_be_bytes::<32>());
    let calldata: Bytes =
        multicallCall::SELECTOR.into_iter().chain(head).chain([1; 32_000]).collect();
    let decoded =
        Desk::open().await.read("data_decode_calldata", json!({ "calldata": calldata })).await;
    assert_eq!(decoded, json!({ "selector": "0xac9650d8", "arguments": [] }));
}

#[tokio::test]
async fn a_transaction_is_pending_then_succeeds_or_reverts() {
    let desk = Desk::open().await;
    let (admin, usdc) = (desk.devnet.admin(), desk.devnet.token("USDC"));
    let [from, to] = [1, 2].map(|index| desk.devnet.account(index).address);
    let send = async |value: U256| {
        let data = Bytes::from(IERC20::transferCall { to, value }.abi_encode());
        let request = json!({ "from": from, "to": usdc, "data": data, "gas": "0x30000" });
        json!({ "hash": admin.request::<B256>("eth_sendTransaction", [request]).await.unwrap() })
    };
    admin.command("evm_setAutomine", [false]).await.unwrap();
    let before = admin.balance(Address::ZERO, from).await.unwrap();
    let paid = send(U256::from(2_500_000)).await;
    let pending = desk.read("data_get_transaction", paid.clone()).await;
    assert_eq!((&pending["status"], pending.get("outcome")), (&json!("pending"), None));

    admin.mine(2).await.unwrap();
    let mined = desk.read("data_get_transaction", paid).await;
    let (outcome, spent) =
        (&mined["outcome"], before - admin.balance(Address::ZERO, from).await.unwrap());
    assert_eq!(
        [&mined["status"], &mined["from"], &outcome["fee"]["raw"]],
        ["success", &from.to_string(), &spent.to_string()]
    );
    assert_eq!(
        (&outcome["confirmations"], &mined["call"]["function"]),
        (&json!(2), &json!("transfer(address,uint256)"))
    );
    let transfer = &outcome["transfers"][0];
    assert_eq!(
        [&transfer["symbol"], &transfer["to"], &transfer["amount"]["value"]],
        ["USDC", &to.to_string(), "2.5"]
    );

    let too_much = send(U256::from(u128::MAX)).await;
    admin.mine(1).await.unwrap();
    let reverted = desk.read("data_get_transaction", too_much).await;
    assert_eq!(
        (&reverted["status"], &reverted["outcome"]["transfers"]),
        (&json!("reverted"), &json!([]))
    );
    assert_has!(
        desk.refusal("data_get_transaction", json!({ "hash": B256::ZERO })).await,
        "NOT_FOUND"
    );
}
