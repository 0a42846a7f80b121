//! Transfers and raw logs, against a script of what was sent.

use alloy_primitives::{Address, U256};
use bardo_tools_runtime::chain::erc20::IERC20;
use bardo_tools_testkit::{Desk, assert_has};
use serde_json::{Value, json};

fn column(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned()).collect()
}

#[tokio::test]
async fn an_account_s_transfers_are_listed_once_each_in_order() {
    let desk = Desk::open().await;
    let (devnet, admin) = (&desk.devnet, desk.devnet.admin());
    let ([me, you, other], usdc) =
        ([0, 1, 2].map(|index| devnet.account(index).address), devnet.token("USDC"));
    let from_block = admin.block_number().await.unwrap() + 1;
    for (from, to, value) in [(me, you, 1), (you, other, 2), (you, me, 3), (me, me, 4)] {
        admin
            .send(from, usdc, IERC20::transferCall { to, value: U256::from(value) }, U256::ZERO)
            .await
            .unwrap();
    }
    admin.fund(devnet.odd_token("FAKE_USDC"), &[me], U256::from(5)).await.unwrap();
    admin.fund(devnet.odd_token("NO_DECIMALS"), &[me], U256::from(6)).await.unwrap();

    let mine = desk.read("data_get_token_transfers", json!({ "from_block": from_block })).await["transfers"].take();
    assert_eq!(column(&mine, "/amount/raw"), json!(["1", "3", "4", "5", null]));
    assert_eq!(column(&mine, "/listed"), json!([true, true, true, false, false]));
    assert_eq!((&mine[4]["raw_amount"], &mine[1]["from"]), (&json!("6"), &json!(you.to_string())));

    let arguments =
        json!({ "token": "usdc", "from_block": from_block, "newest_first": true, "limit": 3 });
    let latest = desk.read("data_get_token_transfers", arguments).await;
    assert_eq!(column(&latest["transfers"], "/amount/raw"), json!(["4", "3", "2"]));
    assert_eq!(latest["next_cursor"], format!("{from_block}:0"));
    assert_has!(
        desk.refusal("data_get_token_transfers", json!({ "token": "ETH" })).await,
        "leave no log"
    );
}

#[tokio::test]
async fn logs_are_filtered_decoded_and_paged_within_a_block() {
    let desk = Desk::open().await;
    let admin = desk.devnet.admin();
    let token = admin.deploy_token("LOG", 18).await.unwrap();
    let from_block = admin.block_number().await.unwrap() + 1;
    let recipients = [1, 2, 1, 3, 1].map(Address::repeat_byte);
    admin.fund(token, &recipients, U256::from(42)).await.unwrap();
    let filter = json!({ "address": token, "fromBlock": format!("{from_block:#x}") });
    let own: Value = admin.request("eth_getLogs", [filter]).await.unwrap();
    let raw =
        desk.read("data_get_logs", json!({ "contract": token, "from_block": from_block })).await;
    assert_eq!(column(&raw["logs"], "/topics"), column(&own, "/topics"));

    let event = "event Transfer(address indexed from, address indexed to, uint256 value)";
    let mut arguments =
        json!({ "event": event, "topic2": recipients[0], "from_block": from_block, "limit": 2 });
    let first = desk.read("data_get_logs", arguments.clone()).await;
    assert_eq!(
        first["logs"][0]["fields"][2],
        json!({ "name": "value", "type": "uint256", "value": "42" })
    );
    arguments["cursor"] = first["next_cursor"].clone();
    let rest = desk.read("data_get_logs", arguments).await;
    let to_first = raw["logs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|log| log["topics"][2] == json!(recipients[0].into_word()));
    let indices: Vec<_> = to_first.map(|log| &log["log_index"]).collect();
    assert_eq!(
        [column(&first["logs"], "/log_index"), column(&rest["logs"], "/log_index")],
        [json!(indices[..2]), json!(indices[2..])]
    );
    assert_has!(desk.refusal("data_get_logs", json!({})).await, "a `contract`, an `event` or both");
    assert_has!(
        desk.refusal("data_get_logs", json!({ "event": event, "topic1": "me" })).await,
        "`topic1`"
    );
}
