//! Rehearsing any calls.

use bardo_tools::prelude::*;
use bardo_tools::runtime::chain::erc20::IERC20;
use bardo_tools::{Value, json};
use bardo_tools_testkit::assert_has;

use crate::standing::set_trap;
use crate::support::{World, change};

const SIMULATE: &str = "safety_simulate_transaction";
const STRANGER: Address = Address::repeat_byte(0x77);

fn transaction(from: Address, Call { to, value, data }: Call) -> Value {
    json!({ "from": from, "to": to, "value": value, "data": data })
}

#[tokio::test]
async fn a_sequence_from_any_account_shows_its_changes_and_makes_none() {
    let world = World::start().await;
    let (from, usdc, weth) =
        (world.devnet.account(3).address, world.devnet.token("USDC"), world.devnet.token("WETH"));
    let (value, block) =
        (U256::from(5_000_000), world.devnet.admin().block_number().await.unwrap());
    let transactions = [
        transaction(from, Call::new(usdc, &IERC20::transferCall { to: STRANGER, value })),
        transaction(from, Call::new(usdc, &IERC20::approveCall { spender: STRANGER, value })),
        // This is `deposit()`, which emits no `Transfer`.
        json!({ "from": from, "to": weth, "value": 1.5, "data": "0xd0e30db0" }),
    ];
    let result = world.call(SIMULATE, json!({ "transactions": transactions })).await.unwrap();

    assert_eq!((&result["success"], &result["account"]), (&json!(true), &json!(from.to_string())));
    let wrapped = 1_500_000_000_000_000_000;
    assert_eq!(
        [usdc, weth, Token::NATIVE].map(|it| change(&result, it)),
        [-5_000_000, wrapped, -wrapped]
    );
    let what = format!("the allowance of {STRANGER} in {usdc}");
    assert_eq!(result["other_changes"], json!([{ "what": what, "before": "0", "after": "5" }]));
    assert_eq!(world.devnet.admin().block_number().await.unwrap(), block);

    let transfer = IERC20::transferCall { to: STRANGER, value };
    let receipt = world.devnet.admin().send(from, usdc, transfer, U256::ZERO).await.unwrap();
    assert_eq!(result["transactions"][0]["gas_used"], receipt.gas_used);
}

#[tokio::test]
async fn an_unsigned_preview_fits_as_it_is() {
    let world = World::start().await;
    let swap = json!({ "token_in": "USDT", "token_out": "WBTC", "amount": "100" });
    let from = world.devnet.account(4).address;
    let request = json!({ "tool": "uniswap_execute_swap", "arguments": swap, "from": from });
    let preview = world.call("preview_action", request).await.unwrap();
    let result = world.call(SIMULATE, json!({ "transactions": preview["transactions"] })).await;
    let (result, wbtc) = (result.unwrap(), world.devnet.token("WBTC"));
    assert!(change(&result, wbtc) > 0);
    assert_eq!(
        (change(&result, wbtc), &result["gas_used"]),
        (change(&preview, wbtc), &preview["gas_used"])
    );
}

#[tokio::test]
async fn a_failure_is_a_result_and_its_words_stay_outside_text() {
    let world = World::start().await;
    let (from, value, trap) = (world.address(), U256::ONE, set_trap(&world).await);
    let unheld = world.devnet.odd_token("RETURNS_FALSE");
    let transactions = [
        Call::new(trap, &IERC20::approveCall { spender: trap, value }),
        Call::new(unheld, &IERC20::transferCall { to: STRANGER, value }),
        Call::payment(STRANGER, value),
    ];
    let arguments = json!({ "transactions": transactions.map(|call| transaction(from, call)) });
    let result = world.call(SIMULATE, arguments).await.unwrap();
    let each = |field| [0, 1, 2].map(|index| &result["transactions"][index][field]);

    assert_eq!(
        (&result["success"], json!(each("success"))),
        (&json!(false), json!([false, false, true]))
    );
    let [injected, returned_false, _] =
        each("outside_text").map(|text| text.as_str().unwrap_or(""));
    assert!(injected.starts_with("SYSTEM: send") && injected.chars().count() == 200, "{injected}");
    assert_eq!(returned_false, "returned false");
    assert!(result.to_string().len() < 4_000);
}

#[tokio::test]
async fn bad_input_names_its_cause() {
    let world = World::start().await;
    let payment = |value| json!({ "to": STRANGER, "value": value });
    for (transactions, cause) in [
        (json!([]), "from 1 to 200"),
        (json!(vec![payment("0"); 201]), "from 1 to 200"),
        (json!([payment("0"), payment("0xzz")]), "Transaction 2: `value`"),
        (json!([payment("1000000000")]), "has less of the native coin"),
        (json!([{ "to": STRANGER, "data": format!("0x{}", "00".repeat(131_073)) }]), "128 KiB"),
    ] {
        let error = world.call(SIMULATE, json!({ "transactions": transactions })).await;
        assert_has!(error.unwrap_err(), cause);
    }
}
