//! A payment, spoilt in one place at a time.

use super::*;
use crate::bad_input::assert_survives;

#[tokio::test(flavor = "multi_thread")]
async fn a_malformed_payment_gets_a_clear_answer_and_is_charged_at_most_once() {
    let shop = Shop::open().await;
    let order = shop.order(quote()).await;
    let send = |payment| {
        shop.unpaid(&order.message).header("PAYMENT-SIGNATURE", BASE64_STANDARD.encode(payment))
    };
    assert_survives(&shop.server, &order.payment, send).await;

    // A change to a field that decides nothing still pays.
    let held = shop.devnet.admin().balance(shop.devnet.token("USDC"), PAY_TO).await.unwrap();
    assert!(held <= U256::from(QUOTE_PRICE));
    shop.assert_income(held.to()).await;
}
