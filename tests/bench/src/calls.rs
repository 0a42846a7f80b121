//! What `registry.call` adds to bare serde, beside what `rmcp`'s `ToolRouter` adds.
//!
//! Every contender starts from a name and a JSON tree, runs the same function and ends with a JSON
//! tree. `rmcp` needs a request context for each call. Two further rows leave that out of its time,
//! and then also the text copy that it makes of each result.

use std::hint::black_box;

use bardo_tools::prelude::*;
use bardo_tools::{ToolRegistry, Value, json};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, RequestId};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{ServerHandler, tool_router};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::report::Report;
use crate::timing::{Nanos, mean, medians};

const CALLS: u32 = 500;

#[input]
struct Pair {
    a: u64,
    b: u64,
}

#[output]
struct Sum {
    sum: u64,
    even: bool,
}

fn add(Pair { a, b }: Pair) -> Sum {
    Sum { sum: a + b, even: (a + b) % 2 == 0 }
}

/// The arguments of the larger tool.
#[input]
pub(crate) struct Order {
    /// The token to sell.
    pub(crate) token_in: String,
    /// The token to buy.
    pub(crate) token_out: String,
    /// How much.
    pub(crate) amount: String,
    /// The chain's id.
    pub(crate) chain: u64,
    /// Tolerated slippage.
    pub(crate) slippage_bps: u16,
    /// Who receives.
    pub(crate) recipient: Option<String>,
}

/// Its result.
#[output]
pub(crate) struct Fill {
    token_in: String,
    token_out: String,
    amount_in: String,
    amount_out: String,
    recipient: Option<String>,
    chain: u64,
    slippage_bps: u16,
    gas: u64,
    block: u64,
    exact: bool,
}

pub(crate) fn fill(order: Order) -> Fill {
    let Order { token_in, token_out, amount, chain, slippage_bps, recipient } = order;
    let (amount_in, amount_out) = (amount.clone(), amount);
    let (gas, block, exact) = (150_000, 20_000_000, true);
    Fill {
        token_in,
        token_out,
        amount_in,
        amount_out,
        recipient,
        chain,
        slippage_bps,
        gas,
        block,
        exact,
    }
}

/// Adds two numbers.
#[tool(category = Testnet, write = false)]
async fn small(
    _ctx: &ToolContext,
    /// One number.
    a: u64,
    /// Another.
    b: u64,
) -> Result<Sum> {
    Ok(add(Pair { a, b }))
}

/// Defines a tool with six fields in and ten out.
macro_rules! large_tool {
    ($name:ident) => {
        /// Fills an order.
        #[tool(category = Testnet, write = false)]
        async fn $name(
            _ctx: &ToolContext,
            /// The token to sell.
            token_in: String,
            /// The token to buy.
            token_out: String,
            /// How much.
            amount: String,
            /// The chain's id.
            chain: u64,
            /// Tolerated slippage.
            #[default(50)]
            slippage_bps: u16,
            /// Who receives.
            recipient: Option<String>,
        ) -> Result<Fill> {
            Ok(fill(Order { token_in, token_out, amount, chain, slippage_bps, recipient }))
        }
    };
}
#[cfg(feature = "registry-build")]
pub(crate) use large_tool;

large_tool!(large);

struct Peer;

impl ServerHandler for Peer {}

/// `Json` is how an `rmcp` tool returns a typed result, and it adds a copy as text. The `_lean`
/// tools leave that out.
#[tool_router]
impl Peer {
    #[rmcp::tool(description = "Adds two numbers.")]
    async fn small(&self, Parameters(pair): Parameters<Pair>) -> Json<Sum> {
        Json(add(pair))
    }

    #[rmcp::tool(description = "Adds two numbers.")]
    async fn small_lean(&self, Parameters(pair): Parameters<Pair>) -> CallToolResult {
        without_text(add(pair))
    }

    #[rmcp::tool(description = "Fills an order.")]
    async fn large(&self, Parameters(order): Parameters<Order>) -> Json<Fill> {
        Json(fill(order))
    }

    #[rmcp::tool(description = "Fills an order.")]
    async fn large_lean(&self, Parameters(order): Parameters<Order>) -> CallToolResult {
        without_text(fill(order))
    }
}

fn without_text(result: impl Serialize) -> CallToolResult {
    let mut lean = CallToolResult::success(Vec::new());
    lean.structured_content = serde_json::to_value(result).ok();
    lean
}

pub(crate) fn small_arguments() -> Value {
    json!({ "a": 2, "b": 40 })
}

pub(crate) fn large_arguments() -> Value {
    json!({
        "token_in": "WETH", "token_out": "USDC", "amount": "1.5", "chain": 8453,
        "slippage_bps": 30, "recipient": "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    })
}

pub(crate) async fn run(report: &mut Report) {
    compare(report, "2 fields", ["small", "small_lean"], add, small_arguments()).await;
    compare(report, "6 in, 10 out", ["large", "large_lean"], fill, large_arguments()).await;
}

async fn compare<I: DeserializeOwned, O: Serialize>(
    report: &mut Report,
    shape: &str,
    [name, lean_name]: [&'static str; 2],
    function: impl Fn(I) -> O,
    arguments: Value,
) {
    let registry = ToolRegistry::builder().profile("development").build().expect("a registry");
    let router = Peer::tool_router();
    let (transport, _client) = tokio::io::duplex(64);
    let server = serve_directly(Peer, transport, None);

    let bare = async |arguments| {
        let input = serde_json::from_value(arguments).expect("valid arguments");
        serde_json::to_value(function(input)).expect("plain data")
    };
    let ours = async |arguments| registry.call(black_box(name), arguments).await.expect("a result");
    let peer = async |request| match router.call(request).await {
        Ok(CallToolResponse::Complete(result)) => result.structured_content.expect("a result"),
        other => panic!("rmcp answered {other:?}"),
    };
    let request = |name: &'static str, arguments| {
        let Value::Object(fields) = arguments else { panic!("arguments are an object") };
        let context = RequestContext::new(RequestId::Number(1), server.peer().clone());
        ToolCallContext::new(
            &Peer,
            CallToolRequestParams::new(name).with_arguments(fields),
            context,
        )
    };
    let whole = async |arguments| peer(request(black_box(name), arguments)).await;

    let expected = bare(arguments.clone()).await;
    assert_eq!(ours(arguments.clone()).await, expected);
    assert_eq!(peer(request(name, arguments.clone())).await, expected);
    assert_eq!(peer(request(lean_name, arguments.clone())).await, expected);

    let [ours, whole, routed, lean] = medians(async || {
        let floor = prepared(|| arguments.clone(), &bare).await;
        let times = [
            prepared(|| arguments.clone(), &ours).await,
            prepared(|| arguments.clone(), &whole).await,
            prepared(|| request(name, arguments.clone()), &peer).await,
            prepared(|| request(lean_name, arguments.clone()), &peer).await,
        ];
        times.map(|time| Nanos(time.0 - floor.0))
    })
    .await;
    report.faster(&format!("Call overhead above bare serde, {shape}"), ours, ("rmcp", whole), 2.0);
    report.beside("  the same, with rmcp's context made beforehand", ours, ("rmcp", routed));
    report.beside("  and with its text copy left out too", ours, ("rmcp", lean));
}

/// The mean time of `call`, on inputs that are all made before the clock starts.
async fn prepared<I>(input: impl Fn() -> I, call: &impl AsyncFn(I) -> Value) -> Nanos {
    let mut inputs: Vec<I> = (0..CALLS).map(|_| input()).collect();
    mean(CALLS, async |_| call(inputs.pop().expect("one for each call")).await).await
}
