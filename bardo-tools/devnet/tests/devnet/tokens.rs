//! The listed tokens, and the accounts that hold them.

use alloy_primitives::{Address, B256, Bytes, U64, U256};
use alloy_sol_types::SolCall;
use serde_json::{Value, json};

use crate::abi::{Erc20, Usdc};
use crate::support::{LISTED, raw, start};

#[tokio::test]
async fn every_account_holds_every_listed_token() {
    let devnet = start().await;
    let admin = devnet.admin();

    for (symbol, decimals, _) in LISTED {
        let token = devnet.token(symbol);
        assert_eq!(admin.call(token, Erc20::symbolCall {}).await.unwrap(), symbol);
        assert_eq!(admin.call(token, Erc20::decimalsCall {}).await.unwrap(), decimals);
        for account in &devnet.info().accounts {
            assert!(admin.balance(token, account.address).await.unwrap() >= raw(10, decimals));
        }
    }
}

#[tokio::test]
async fn only_the_deployer_has_ever_acted() {
    let devnet = start().await;
    let admin = devnet.admin();

    for user in (0..9).map(|index| devnet.account(index).address) {
        let nonce: U64 = admin.request("eth_getTransactionCount", (user, "latest")).await.unwrap();
        let code: Bytes = admin.request("eth_getCode", (user, "latest")).await.unwrap();
        assert_eq!((nonce, code), (U64::ZERO, Bytes::new()));
        assert_eq!(admin.balance(Address::ZERO, user).await.unwrap(), raw(10_000, 18));

        // An approval would name its owner in the first topic.
        let filter = json!({ "fromBlock": "0x0", "topics": [null, user.into_word()] });
        assert_eq!(admin.request::<Value>("eth_getLogs", [filter]).await.unwrap(), json!([]));
    }
}

#[tokio::test]
async fn usdt_returns_nothing_and_approves_only_from_zero() {
    let devnet = start().await;
    let (admin, usdt, spender) = (devnet.admin(), devnet.token("USDT"), devnet.account(1).address);
    let approve = |amount: u8| Erc20::approveCall { spender, amount: U256::from(amount) };

    let input = Bytes::from(Erc20::transferCall { to: spender, amount: U256::ONE }.abi_encode());
    let call = json!({ "from": admin.deployer(), "to": usdt, "input": input });
    assert_eq!(admin.request::<Bytes>("eth_call", (call, "latest")).await.unwrap(), Bytes::new());

    admin.execute(usdt, approve(1)).await.unwrap();
    admin.execute(usdt, approve(2)).await.unwrap_err();
    admin.execute(usdt, approve(0)).await.unwrap();
    admin.execute(usdt, approve(2)).await.unwrap();
    let allowance = Erc20::allowanceCall { owner: admin.deployer(), spender };
    assert_eq!(admin.call(usdt, allowance).await.unwrap(), U256::from(2));
}

#[tokio::test]
async fn usdc_can_be_paused() {
    let devnet = start().await;
    let (admin, usdc) = (devnet.admin(), devnet.token("USDC"));

    admin.execute(usdc, Usdc::pauseCall {}).await.unwrap();

    let transfer = Erc20::transferCall { to: devnet.account(1).address, amount: U256::ONE };
    let error = admin.execute(usdc, transfer).await.unwrap_err().to_string();
    assert!(error.contains("paused"), "{error}");
}

#[tokio::test]
async fn usdc_honours_an_eip_3009_authorisation_once() {
    let devnet = start().await;
    let (admin, usdc) = (devnet.admin(), devnet.token("USDC"));
    let (from, to, value) = (devnet.account(0).address, Address::repeat_byte(7), raw(5, 6));
    let fields = |fields: &[(&str, &str)]| -> Vec<Value> {
        fields.iter().map(|(kind, name)| json!({ "type": kind, "name": name })).collect()
    };
    let typed_data = json!({
        "types": {
            "TransferWithAuthorization": fields(&[
                ("address", "from"), ("address", "to"), ("uint256", "value"),
                ("uint256", "validAfter"), ("uint256", "validBefore"), ("bytes32", "nonce"),
            ]),
        },
        "primaryType": "TransferWithAuthorization",
        "domain": { "name": "USD Coin", "version": "2", "chainId": 31_337, "verifyingContract": usdc },
        "message": {
            "from": from, "to": to, "value": value,
            "validAfter": 0, "validBefore": U256::MAX, "nonce": B256::ZERO,
        },
    });
    let signature = admin.request("eth_signTypedData_v4", (from, typed_data)).await.unwrap();
    let transfer = Usdc::transferWithAuthorizationCall {
        from,
        to,
        value,
        validAfter: U256::ZERO,
        validBefore: U256::MAX,
        nonce: B256::ZERO,
        signature,
    };

    admin.execute(usdc, transfer.clone()).await.unwrap();
    admin.execute(usdc, transfer).await.unwrap_err();

    assert_eq!(admin.balance(usdc, to).await.unwrap(), value);
}
