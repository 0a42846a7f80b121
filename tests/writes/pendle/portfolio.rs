//! The portfolio tools, which know nothing of Pendle.

use bardo_tools::{AllowKind, json};
use bardo_tools_testkit::{assert_has, assert_near, number};

use super::*;

impl Pendle {
    async fn buy_each(&self) {
        for (tool, amount) in
            [("pendle_buy_pt", "2000"), ("pendle_buy_yt", "300"), ("pendle_add_lp", "1000")]
        {
            self.write(tool, amount).await;
        }
    }

    async fn positions(&self) -> Vec<Value> {
        let mut portfolio = self.world.look("data_get_portfolio", json!({})).await;
        serde_json::from_value(portfolio["chains"][0]["positions"].take()).unwrap()
    }

    /// Exits until nothing is left, and gives the USDC that came out.
    async fn exit(&self) -> f64 {
        let before = self.balance(self.usdc()).await;
        // The second call takes the PT and the SY that the first leaves, and a third the rewards
        // that the SY may have earned in between.
        for call in 0..3 {
            if call < 2 || !self.positions().await.is_empty() {
                self.world.write(EXIT, json!({})).await;
            }
        }
        assert_eq!(self.positions().await, [Value::Null; 0]);
        self.world.refused("VALIDATION_NOTHING_TO_DO", EXIT, json!({})).await;
        self.assert_no_allowance().await;
        (self.balance(self.usdc()).await - before) as f64 / 1e6
    }
}

#[tokio::test]
async fn positions_are_valued_stressed_and_left() {
    let it = Pendle::start().await;
    it.buy_each().await;
    it.pass(30 * DAY).await;
    let (positions, mut total) = (it.positions().await, 0.0);
    assert_eq!(positions.len(), 3);
    for (position, token) in positions.iter().zip([it.pt, it.market, it.yt]) {
        assert_eq!(
            [&position["id"], &position["protocol"]],
            [&json!(token.to_string()), &json!("pendle")]
        );
        let (assets, worth) = (&position["assets"][0], it.worth(token).await);
        assert_eq!(assets["token"]["symbol"], "USDC");
        assert_within(raw(&assets["amount"]).to(), worth.to(), 1);
        total += number(&position["usd"]);
    }

    let shock = json!({ "shocks": [{ "token": "USDC", "change_percent": -10 }] });
    let stress = it.world.look("safety_simulate_price_stress", shock).await;
    assert_near(&stress["positions"][0]["after_usd"], 0.9 * number(&positions[0]["usd"]), 1e-4);
    let cost = it.world.look("safety_estimate_unwind_cost", json!({})).await;
    assert_eq!((cost["positions"].as_array().unwrap().len(), &cost["stuck"]), (3, &json!([])));

    it.world.call("emergency_halt", json!({ "reason": "a drill" })).await.unwrap();
    assert_near(&json!(it.exit().await), total, 0.005);
}

#[tokio::test]
async fn after_expiry_the_exit_redeems() {
    let it = Pendle::start().await;
    it.buy_each().await;
    it.pass_until(it.expiry + DAY).await;
    let principal = f64::from(it.worth(it.pt).await + it.worth(it.market).await) / 1e6;
    let interest = number(&it.holding("yt").await["unclaimed"][0]["amount"])
        * f64::from(it.call(it.sy, exchangeRateCall {}).await)
        / 1e16;
    assert_near(&json!(it.exit().await), principal + interest, 1e-5);
}

#[tokio::test]
async fn a_position_moves_to_an_allowed_recipient() {
    let it = Pendle::start().await;
    it.write("pendle_buy_pt", "100").await;
    let (friend, pt) = (it.world.devnet.account(2).address, it.world.balance(it.pt).await);
    let gift = json!({ "position": it.pt.to_string(), "recipient": friend });
    it.world
        .refused("SAFETY_RECIPIENT_NOT_ALLOWED", "wallet_transfer_position", gift.clone())
        .await;
    it.world.allow(AllowKind::Recipient, friend).await;
    it.world.write("wallet_transfer_position", gift).await;
    assert_eq!(it.world.devnet.admin().balance(it.pt, friend).await.unwrap(), pt);
}

#[tokio::test]
async fn tokens_of_an_unknown_market_are_found_but_neither_priced_nor_sold() {
    let it = Pendle::open(USDC_MARKET, false).await;
    let (devnet, wallet) = (&it.world.devnet, it.world.address());
    let maker = devnet.contract("market_maker");
    devnet.admin().set_balance(maker, U256::from(10_u64.pow(18))).await.unwrap();
    let gift = IERC20::transferCall { to: wallet, value: U256::from(100_000_000) };
    devnet.admin().send(maker, it.yt, gift, U256::ZERO).await.unwrap();

    let positions = it.positions().await;
    assert_eq!((positions.len(), number(&positions[0]["usd"]) < 0.01), (1, true));
    assert_eq!(positions[0]["venue"], it.market.to_string());
    assert_has!(
        it.world.refused("EXECUTION_CANNOT_EXIT", EXIT, json!({})).await,
        it.yt.to_string()
    );
}

#[tokio::test]
async fn the_exit_takes_another_token_from_an_sy_that_cannot_pay_its_asset() {
    let it = Pendle::open("pendle_weth_market", true).await;
    it.write("pendle_buy_pt", "0.1").await;
    it.world.overlay(it.sy, "PaysOnlyCoin").await;
    let exit = it.world.write(EXIT, json!({})).await;
    let coin = crate::support::change(&exit["actual"], Token::NATIVE);
    assert_near(&json!(coin as f64), 1e17, 0.01);
    assert_eq!(it.balance(it.pt).await, 0);
}
