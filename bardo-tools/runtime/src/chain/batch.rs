//! Gathers the reads of one block into Multicall3 requests, and remembers their replies.

use std::collections::HashMap;
use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes};
use alloy_sol_types::SolCall;
use bardo_tools::{Code, Result, sol};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, try_join, try_join_all};
use parking_lot::Mutex;
use serde_json::json;

use super::Link;
use crate::rpc::RpcError;

const NO_MULTICALL: Code = Code::new("CONFIG_NO_MULTICALL");

/// Keeps a request near 200 KB, and its gas under the 50 million that nodes usually allow.
const CALLS_PER_REQUEST: usize = 500;
/// What the costly calls of one request may add up to. The rest is left for ordinary ones.
const GAS_PER_REQUEST: usize = 40_000_000;
/// A block's replies are forgotten past this many, which bounds memory on a chain that stands still.
const MAX_REMEMBERED: usize = 20_000;
/// What nodes say of a batch that is too much at once, or that one call has starved of gas.
const TOO_MUCH: [&str; 7] =
    ["gas", "revert", "too large", "too big", "size", "timeout", "evm error"];

sol! {
    struct Call3 { address target; bool allowFailure; bytes callData; }
    struct CallResult { bool success; bytes returnData; }
    function aggregate3(Call3[] calls) external payable returns (CallResult[] results);
}

/// What one contract call gave back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// False if it reverted. A call to an address without code succeeds with no data.
    pub success: bool,
    /// What it returned or reverted with.
    pub data: Bytes,
}

type Replies = Shared<BoxFuture<'static, Result<Arc<[Reply]>>>>;
/// The calls of a batch, each with the gas declared for it, until it is sent.
type Queue = Arc<Mutex<Option<Vec<(Call3, usize)>>>>;

#[derive(Default)]
pub(super) struct Batcher {
    open: Option<(Queue, Replies)>,
    asked: HashMap<(Address, Bytes), Ticket>,
}

/// One call's place in a batch.
#[derive(Clone)]
pub(super) struct Ticket {
    replies: Replies,
    index: usize,
}

impl Ticket {
    pub(super) async fn reply(self) -> Result<Reply> {
        if self.replies.peek().is_none() {
            // Lets the futures that are joined with this one queue their reads first.
            tokio::task::yield_now().await;
        }
        Ok(self.replies.await?[self.index].clone())
    }
}

impl Batcher {
    /// Queues a call, unless the same one is queued, in flight or answered.
    pub(super) fn ask(
        &mut self,
        link: &Arc<Link>,
        block: B256,
        target: Address,
        data: Bytes,
        gas: usize,
    ) -> Ticket {
        let key = (target, data);
        if let Some(ticket) = self.asked.get(&key)
            && ticket.replies.peek().is_none_or(Result::is_ok)
        {
            return ticket.clone();
        }
        let call = Call3 { target, allowFailure: true, callData: key.1.clone() };
        let ticket = self.queue(link, block, (call, gas));
        if self.asked.len() >= MAX_REMEMBERED {
            self.asked.clear();
        }
        self.asked.insert(key, ticket.clone());
        ticket
    }

    fn queue(&mut self, link: &Arc<Link>, block: B256, call: (Call3, usize)) -> Ticket {
        if let Some((queue, replies)) = &self.open
            && let Some(calls) = &mut *queue.lock()
        {
            calls.push(call);
            return Ticket { replies: replies.clone(), index: calls.len() - 1 };
        }
        let queue: Queue = Arc::new(Mutex::new(Some(vec![call])));
        let replies =
            send_when_awaited(Arc::clone(link), block, Arc::clone(&queue)).boxed().shared();
        self.open = Some((queue, replies.clone()));
        Ticket { replies, index: 0 }
    }
}

async fn send_when_awaited(link: Arc<Link>, block: B256, queue: Queue) -> Result<Arc<[Reply]>> {
    let calls = queue.lock().take().unwrap_or_default();
    detached(async move {
        let requests = into_requests(calls);
        let requests = requests.iter().map(|calls| multicall(&link, block, calls));
        Ok(try_join_all(requests).await?.into_iter().flatten().collect())
    })
    .await
}

/// Cuts a batch into requests that a node accepts, which go out side by side.
fn into_requests(calls: Vec<(Call3, usize)>) -> Vec<Vec<Call3>> {
    let (mut requests, mut total) = (Vec::<Vec<Call3>>::new(), 0);
    for (call, gas) in calls {
        total += gas;
        match requests.last_mut() {
            Some(open) if open.len() < CALLS_PER_REQUEST && total <= GAS_PER_REQUEST => {
                open.push(call);
            }
            _ => {
                requests.push(vec![call]);
                total = gas;
            }
        }
    }
    requests
}

/// Runs `work` as a task of its own, so that it finishes for others if its first caller gives up.
pub(super) fn detached<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> BoxFuture<'static, Result<T>> {
    let stopped = |_| Err(Code::INTERNAL.error("A shared read stopped unexpectedly."));
    tokio::spawn(work).map(move |joined| joined.unwrap_or_else(stopped)).boxed()
}

/// Halves a batch that the node finds too much, until only the call at fault fails.
fn multicall<'a>(
    link: &'a Link,
    block: B256,
    calls: &'a [Call3],
) -> BoxFuture<'a, Result<Vec<Reply>>> {
    Box::pin(async move {
        let data = Bytes::from(aggregate3Call { calls: calls.to_vec() }.abi_encode());
        let params =
            (json!({ "to": link.spec.multicall3, "data": data }), json!({ "blockHash": block }));
        match link.node.request::<Bytes>("eth_call", params).await {
            Ok(returned) => decode(link, &returned, calls.len()),
            Err(RpcError::Refused(refusal)) if refusal.mentions(&TOO_MUCH) => {
                if calls.len() == 1 {
                    return Ok(vec![Reply::default()]);
                }
                let (left, right) = calls.split_at(calls.len() / 2);
                let halves = try_join(multicall(link, block, left), multicall(link, block, right));
                Ok(<[_; 2]>::from(halves.await?).concat())
            }
            Err(error) => Err(error.into()),
        }
    })
}

fn decode(link: &Link, returned: &[u8], count: usize) -> Result<Vec<Reply>> {
    let results = aggregate3Call::abi_decode_returns(returned).ok().filter(|r| r.len() == count);
    let results = results.ok_or_else(|| {
        let (chain, address) = (&link.spec.name, link.spec.multicall3);
        NO_MULTICALL.error(format!(
            "{chain} has no Multicall3 at {address}. Set `multicall3` under [chains.{chain}.contracts]."
        ))
    })?;
    Ok(results.into_iter().map(|r| Reply { success: r.success, data: r.returnData }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_bounded_by_calls_and_by_declared_gas() {
        let sizes = |gas: &[usize]| {
            let call = Call3 { target: Address::ZERO, allowFailure: true, callData: Bytes::new() };
            let requests = into_requests(gas.iter().map(|&gas| (call.clone(), gas)).collect());
            requests.iter().map(Vec::len).collect::<Vec<_>>()
        };
        assert_eq!(sizes(&[0; 1_001]), [500, 500, 1]);
        assert_eq!(sizes(&[0, 30_000_000, 0, 30_000_000, 10_000_000, 1]), [3, 2, 1]);
    }
}
