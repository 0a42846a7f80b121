//! The native coin and its token.

use bardo_tools::json;
use bardo_tools::prelude::*;
use bardo_tools_testkit::assert_has;

use crate::support::{World, change};

#[tokio::test]
async fn wrapping_and_unwrapping_are_one_for_one() {
    let world = World::with_small_wallet().await;
    let (weth, quarter) = (world.devnet.token("WETH"), 250_000_000_000_000_000);
    let wrapped = world.write("uniswap_wrap_native", json!({ "amount": "0.25" })).await;
    assert_eq!(change(&wrapped["actual"], Token::NATIVE), -quarter);
    assert_eq!(world.balance(weth).await, U256::from(quarter));

    let unwrapped = world.write("uniswap_unwrap_native", json!({ "amount": "max" })).await;
    assert_eq!(change(&unwrapped["actual"], Token::NATIVE), quarter);
    assert_eq!(world.balance(weth).await, U256::ZERO);

    world.write("uniswap_wrap_native", json!({ "amount": "max" })).await;
    let reserve = world.chains().get(None).unwrap().spec().gas_reserve;
    assert!(world.balance(Token::NATIVE).await >= reserve);
}

#[tokio::test]
async fn a_coin_that_is_itself_a_token_has_no_wrapper() {
    let world = World::with(&[], |_, settings| {
        settings.chains.get_mut("devnet").unwrap().native.as_mut().unwrap().is_token = true;
    });
    let world = world.await;
    for tool in ["uniswap_wrap_native", "uniswap_unwrap_native"] {
        let error = world.refused("VALIDATION_NOTHING_TO_WRAP", tool, json!({ "amount": "1" }));
        assert_has!(error.await, "itself an ERC-20");
    }
}
