//! A loopback mock of the two hosted APIs, and a second chain to bridge to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use alloy_sol_types::{SolStruct, SolValue};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use bardo_tools_core::prelude::*;
use bardo_tools_devnet::{Devnet, Options, Protocol};
use bardo_tools_runtime::spec::ChainSettings;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// The far chain's id. It goes by Base's name, with the devnet's contracts and tokens.
pub const FAR_CHAIN_ID: u64 = 8453;

const SPOKE_POOL: &str = "across_spoke_pool";

// The service's own reading of an order. The kit links no family, or its tests would link it twice.
alloy_sol_types::sol! {
    struct OrderInfo {
        address reactor; address swapper; uint256 nonce; uint256 deadline;
        address additionalValidationContract; bytes additionalValidationData;
    }
    struct DutchOutput { address token; uint256 startAmount; uint256 endAmount; address recipient; }
    struct ExclusiveDutchOrder {
        OrderInfo info; uint256 decayStartTime; uint256 decayEndTime; address exclusiveFiller;
        uint256 exclusivityOverrideBps; address inputToken; uint256 inputStartAmount;
        uint256 inputEndAmount; DutchOutput[] outputs;
    }
}

type Answer = (StatusCode, Json<Value>);
type Rule = Box<dyn FnMut(&mut Value) -> StatusCode + Send>;

/// Uniswap's order service, and Across's fee service with a fee of 0.1%. It serves until the test's
/// runtime ends.
pub struct Vendors {
    url: String,
    /// Every order that was posted, with its path.
    pub posted: Mutex<Vec<(String, Value)>>,
    rule: Mutex<Option<Rule>>,
    /// The spoke pool, and the time that quotes are made at.
    across: Mutex<(Address, u64)>,
}

impl std::fmt::Debug for Vendors {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Vendors").field("url", &self.url).finish_non_exhaustive()
    }
}

impl Vendors {
    /// Starts the mock on a free port.
    pub async fn start() -> Arc<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let (posted, rule, across) = Default::default();
        let vendors = Arc::new(Self { url, posted, rule, across });
        let routes = Router::new().route("/v2/{path}", post(take_order));
        let routes = routes.route("/api/suggested-fees", get(suggest_fees));
        tokio::spawn(axum::serve(listener, routes.with_state(Arc::clone(&vendors))).into_future());
        vendors
    }

    /// Has the devnet post its orders here.
    pub fn serve_orders(&self, chains: &mut BTreeMap<String, ChainSettings>) {
        devnet_in(chains).uniswapx_api = format!("{}/v2", self.url).parse().ok();
    }

    /// Has the devnet ask here for fees, and adds `far` as the chain `base`.
    pub fn serve_bridge(&self, chains: &mut BTreeMap<String, ChainSettings>, far: &Devnet) {
        let near = devnet_in(chains);
        let rpc = vec![far.rpc_url().parse().expect("a URL")];
        let base = ChainSettings { id: None, rpc, ..near.clone() };
        near.across_api = format!("{}/api/", self.url).parse().ok();
        *self.across.lock() = (far.contract(SPOKE_POOL), bardo_tools_runtime::clock::now());
        assert_eq!(*near.contracts[SPOKE_POOL], far.contract(SPOKE_POOL), "both have one layout");
        chains.insert("base".into(), base);
    }

    /// Lets `rule` edit each later answer, and choose its status.
    pub fn rule(&self, rule: impl FnMut(&mut Value) -> StatusCode + Send + 'static) {
        *self.rule.lock() = Some(Box::new(rule));
    }

    fn answer(&self, status: StatusCode, mut body: Value) -> Answer {
        (self.rule.lock().as_mut().map_or(status, |rule| rule(&mut body)), Json(body))
    }
}

/// A second devnet, under [`FAR_CHAIN_ID`]. Give it the first one's protocols.
pub async fn far_chain(protocols: &[Protocol]) -> Devnet {
    let options = Options { protocols: protocols.to_vec(), ..Options::default() };
    let far = Devnet::start(options).await.expect("the devnet starts");
    far.admin().command("anvil_setChainId", [FAR_CHAIN_ID]).await.expect("anvil takes an id");
    far
}

fn devnet_in(chains: &mut BTreeMap<String, ChainSettings>) -> &mut ChainSettings {
    chains.get_mut("devnet").expect("the devnet's settings")
}

async fn take_order(
    State(vendors): State<Arc<Vendors>>,
    Path(path): Path<String>,
    Json(body): Json<Value>,
) -> Answer {
    let encoded: Bytes = serde_json::from_value(body["encodedOrder"].clone()).expect("hex");
    let hash = ExclusiveDutchOrder::abi_decode(&encoded).expect("an order").eip712_hash_struct();
    vendors.posted.lock().push((path, body));
    vendors.answer(StatusCode::CREATED, json!({ "hash": hash }))
}

async fn suggest_fees(
    State(vendors): State<Arc<Vendors>>,
    Query(asked): Query<HashMap<String, String>>,
) -> Answer {
    let number = |name: &str| asked[name].parse::<u128>().expect("a number");
    let token = |token: &str, chain| json!({ "address": asked[token], "chainId": number(chain) });
    let ((pool, now), amount) = (*vendors.across.lock(), number("amount"));
    let fees = json!({
        "spokePoolAddress": pool,
        "destinationSpokePoolAddress": pool,
        "inputToken": token("inputToken", "originChainId"),
        "outputToken": token("outputToken", "destinationChainId"),
        "outputAmount": (amount - amount / 1000).to_string(),
        "timestamp": (now - 600).to_string(),
        "fillDeadline": (now + 7200).to_string(),
        "estimatedFillTimeSec": 4,
        "isAmountTooLow": amount < 1_000_000,
        "limits": { "minDeposit": "1000000", "maxDeposit": u128::MAX.to_string() },
    });
    vendors.answer(StatusCode::OK, fees)
}
