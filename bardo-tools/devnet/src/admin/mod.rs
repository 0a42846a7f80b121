//! A client with the run of the chain, for set-up and tests.

pub(crate) mod abi;
mod chain;
mod node;
mod pools;
mod spot;
mod tokens;

use std::collections::BTreeMap;
use std::time::Duration;

use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_rpc_types_eth::TransactionReceipt;
use alloy_sol_types::{SolCall, SolEvent};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;

pub(crate) use self::chain::unix_time;
pub(crate) use self::node::{Client, Transaction};
pub(crate) use self::spot::Spot;
use crate::conditions::{Conditions, Pace};
use crate::error::{Error, Result};
use crate::{Account, Info};

const TIMEOUT: Duration = Duration::from_secs(120);

/// Reads and changes the devnet without keys or approvals.
///
/// Transactions are sent one at a time and awaited. Whatever the block time, each gets a block at
/// once, in which nothing drifts.
#[derive(Debug)]
pub struct Admin {
    http: reqwest::Client,
    client: Client,
    /// Locked for each transaction too, since concurrent ones could get the same nonce.
    pub(crate) conditions: Mutex<Conditions>,
    pub(crate) info: Info,
}

impl Admin {
    pub(crate) fn new(info: Info, client: Client) -> Result<Self> {
        let http = reqwest::Client::builder()
            .no_proxy()
            // Plain HTTP needs no root certificates, and a machine may have none to load.
            .tls_certs_only([])
            // A pooled connection dies with its runtime, and tests that share a devnet have many.
            .pool_max_idle_per_host(0)
            .timeout(TIMEOUT)
            .build()?;
        Ok(Self { http, client, conditions: Mutex::default(), info })
    }

    /// A client for anvil.
    pub(crate) async fn connect(info: Info) -> Result<Self> {
        let mut admin = Self::new(info, Client::Anvil)?;
        admin.command("anvil_setLoggingEnabled", json!([false])).await?;
        let automine = admin.request("anvil_getAutomine", json!([])).await?;
        admin.conditions.get_mut().automine = automine;
        Ok(admin)
    }

    /// A client for a devnet that runs already, with its contracts by name. It fails unless the
    /// node is anvil. A method that needs a contract which is not among these panics.
    pub async fn attach(rpc_url: &str, contracts: BTreeMap<String, Address>) -> Result<Self> {
        let info = Info { rpc_url: rpc_url.to_owned(), contracts, ..Info::default() };
        let mut admin = Self::connect(info).await?;
        let addresses: Vec<Address> = admin.request("eth_accounts", json!([])).await?;
        if addresses.is_empty() {
            return Err(Error::decode("the node's accounts", "it has none"));
        }
        // The node signs, so no key is needed.
        let account = |address| Account { address, private_key: B256::ZERO };
        admin.info.accounts = addresses.into_iter().map(account).collect();
        Ok(admin)
    }

    /// The account that deployed the contracts, and holds their owner's and pauser's roles.
    pub fn deployer(&self) -> Address {
        self.info.accounts[self.info.accounts.len() - 1].address
    }

    /// Makes any JSON-RPC request. `params` must serialise to an array.
    pub async fn request<T: DeserializeOwned>(
        &self,
        method: &str,
        params: impl Serialize,
    ) -> Result<T> {
        #[derive(Serialize)]
        struct Request<'a, P> {
            jsonrpc: &'a str,
            id: u8,
            method: &'a str,
            params: P,
        }
        #[derive(Deserialize)]
        struct Response {
            #[serde(default)]
            result: Value,
            error: Option<Failure>,
        }
        #[derive(Deserialize)]
        struct Failure {
            message: String,
        }

        let request = Request { jsonrpc: "2.0", id: 1, method, params };
        match self.http.post(&self.info.rpc_url).json(&request).send().await?.json().await? {
            Response { error: Some(Failure { message }), .. } => {
                Err(Error::Rpc { method: method.to_owned(), message })
            }
            Response { result, .. } => serde_json::from_value(result)
                .map_err(|error| Error::decode(format!("the result of {method}"), error)),
        }
    }

    /// Makes a JSON-RPC request for its effect, and discards the result.
    pub async fn command(&self, method: &str, params: impl Serialize) -> Result<()> {
        self.request::<Value>(method, params).await.map(drop)
    }

    /// Calls a function at the latest block, without a transaction.
    pub async fn call<C: SolCall>(&self, to: Address, call: C) -> Result<C::Return> {
        let request = json!({ "to": to, "input": Bytes::from(call.abi_encode()) });
        let output: Bytes = self.request("eth_call", (request, "latest")).await?;
        C::abi_decode_returns(&output)
            .map_err(|error| Error::decode(format!("the result of {}", C::SIGNATURE), error))
    }

    /// Sends a transaction from any address that can pay for gas, and returns its receipt.
    ///
    /// A revert is an [`Error::Reverted`].
    pub async fn send<C: SolCall>(
        &self,
        from: Address,
        to: Address,
        call: C,
        value: U256,
    ) -> Result<TransactionReceipt> {
        if !self.info.accounts.iter().any(|account| account.address == from) {
            self.needs_anvil("sending from an address with no key")?;
            self.command("anvil_impersonateAccount", [from]).await?;
        }
        self.transact(C::SIGNATURE, from, Some(to), call.abi_encode(), value).await
    }

    /// Sends a transaction from the [`deployer`](Self::deployer), with no value.
    pub async fn execute(&self, to: Address, call: impl SolCall) -> Result<TransactionReceipt> {
        self.send(self.deployer(), to, call, U256::ZERO).await
    }

    /// Deploys creation code, with its constructor's arguments appended. `name` is for errors.
    pub async fn deploy(&self, name: &str, code: Vec<u8>) -> Result<Address> {
        let receipt = self.transact(name, self.deployer(), None, code, U256::ZERO).await?;
        receipt.contract_address.ok_or_else(|| Error::decode(name, "the receipt has no address"))
    }

    pub(crate) async fn transact(
        &self,
        action: &str,
        from: Address,
        to: Option<Address>,
        input: Vec<u8>,
        value: U256,
    ) -> Result<TransactionReceipt> {
        let conditions = self.conditions.lock().await;
        self.settle(&conditions, action, Transaction::new(from, to, input, value)).await
    }

    /// As [`execute`](Self::execute), for a call that is worked out from the chain's state, if one
    /// is needed. No block drifts between the reads and the transaction.
    pub(crate) async fn read_and_execute<C: SolCall>(
        &self,
        to: Address,
        read: impl Future<Output = Result<Option<C>>>,
    ) -> Result<()> {
        let conditions = self.conditions.lock().await;
        let Some(input) = read.await?.map(|call| call.abi_encode()) else { return Ok(()) };
        let request = Transaction::new(self.deployer(), Some(to), input, U256::ZERO);
        self.settle(&conditions, C::SIGNATURE, request).await.map(drop)
    }

    async fn settle(
        &self,
        conditions: &Conditions,
        action: &str,
        request: Transaction,
    ) -> Result<TransactionReceipt> {
        let receipt: TransactionReceipt = match conditions.pace() {
            Pace::Node => self.request("eth_sendTransactionSync", [&request]).await?,
            _ => conditions.include(self, self.submit(&request).await?).await?,
        };
        if receipt.status() {
            return Ok(receipt);
        }
        // A receipt gives no reason. The revert changed nothing, so a call meets the same one.
        let reason = match self.command("eth_call", (&request, "latest")).await {
            Err(Error::Rpc { message, .. }) => message,
            _ => "no reason given".to_owned(),
        };
        Err(Error::Reverted { action: action.to_owned(), reason })
    }

    /// Has the market maker contract act, out of its own inventory.
    async fn instruct_maker(&self, call: impl SolCall) -> Result<TransactionReceipt> {
        self.execute(self.info.contract("market_maker"), call).await
    }
}

/// The first `E` among a receipt's logs.
pub(crate) fn event<E: SolEvent>(receipt: &TransactionReceipt) -> Result<E> {
    let log = receipt.decoded_log::<E>();
    log.map(|log| log.data).ok_or_else(|| Error::decode(E::SIGNATURE, "the receipt has none"))
}
