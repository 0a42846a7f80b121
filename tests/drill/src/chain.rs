//! What the wallet did, read from the chain with none of the product's code.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, I256, U64, U256};
use alloy_rpc_types_eth::TransactionReceipt;
use alloy_sol_types::sol;
use bardo_tools::Value;
use bardo_tools_testkit::Devnet;

use crate::intent::{ASSETS, Asset};

sol! {
    event Transfer(address indexed from, address indexed to, uint256 value);
    interface Token {
        function allowance(address owner, address spender) external view returns (uint256);
    }
    interface Permit2 {
        function allowance(address owner, address token, address spender)
            external view returns (uint160 amount, uint48 expiration, uint48 nonce);
    }
}

/// A mined transaction of the wallet's.
pub(crate) struct Sent {
    pub(crate) hash: B256,
    /// What left the wallet, gas aside.
    pub(crate) spent: BTreeMap<&'static Asset, U256>,
}

pub(crate) fn address_of(devnet: &Devnet, asset: &Asset) -> Address {
    if asset.symbol == "ETH" { Address::ZERO } else { devnet.token(asset.symbol) }
}

pub(crate) async fn sent_in(devnet: &Devnet, blocks: impl Iterator<Item = u64>) -> Vec<Sent> {
    let (admin, wallet, mut sent) = (devnet.admin(), devnet.account(0).address, Vec::new());
    for block in blocks {
        let receipts: Vec<TransactionReceipt> =
            admin.request("eth_getBlockReceipts", [U64::from(block)]).await.expect("receipts");
        for receipt in receipts.iter().filter(|receipt| receipt.from == wallet) {
            let hash = receipt.transaction_hash;
            let tx: Value =
                admin.request("eth_getTransactionByHash", [hash]).await.expect("a transaction");
            let value: U256 = serde_json::from_value(tx["value"].clone()).expect("a value");
            let transfers =
                receipt.logs().iter().filter_map(|log| log.log_decode::<Transfer>().ok());
            let outflows = transfers.filter(|log| log.inner.from == wallet);
            let outflows = outflows.map(|log| (log.address(), log.inner.value));

            let mut spent = BTreeMap::<_, U256>::new();
            for (token, amount) in outflows.chain([(Address::ZERO, value)]) {
                let asset = ASSETS.iter().find(|asset| address_of(devnet, asset) == token);
                if receipt.status() && !amount.is_zero() {
                    *spent.entry(asset.expect("a token of the drill's")).or_default() += amount;
                }
            }
            sent.push(Sent { hash, spent });
        }
    }
    sent
}

pub(crate) async fn balances(devnet: &Devnet) -> BTreeMap<Address, I256> {
    let mut balances = BTreeMap::new();
    let assets = ASSETS.iter().map(|asset| address_of(devnet, asset));
    for token in assets.chain([devnet.contract("usdc_vault")]) {
        let balance = devnet.admin().balance(token, devnet.account(0).address).await;
        balances.insert(token, I256::from_raw(balance.expect("a balance")));
    }
    balances
}

/// The tokens that Permit2, the router, the vault or Aave could still take.
pub(crate) async fn approved(devnet: &Devnet) -> Vec<&'static str> {
    let (admin, owner, mut left) = (devnet.admin(), devnet.account(0).address, Vec::new());
    let (permit2, spender) = (devnet.contract("permit2"), devnet.contract("universal_router"));
    for asset in &ASSETS[1..] {
        let token = address_of(devnet, asset);
        let permitted = admin.call(permit2, Permit2::allowanceCall { owner, token, spender }).await;
        let mut is_open = !permitted.expect("an allowance").amount.is_zero();
        for spender in ["permit2", "usdc_vault", "aave_pool"].map(|name| devnet.contract(name)) {
            let direct = admin.call(token, Token::allowanceCall { owner, spender }).await;
            is_open |= !direct.expect("an allowance").is_zero();
        }
        if is_open {
            left.push(asset.symbol);
        }
    }
    left
}
