//! Gathers the reads of one block into Multicall3 requests, and remembers their replies.

use std::collections::HashMap;
use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes};
use bardo_tools::Result;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, try_join, try_join_all};
use parking_lot::Mutex;
use serde_json::json;

use super::{Link, Reply, multicall};
use crate::rpc::RpcError;
use crate::task::detached;

/// Keeps a request near 200 KB, and its gas under the 50 million that nodes usually allow.
const CALLS_PER_REQUEST: usize = 500;
/// What the costly calls of one request may add up to. The rest is left for ordinary ones.
const GAS_PER_REQUEST: usize = 40_000_000;
/// A block's replies are forgotten past this many, which bounds memory on a chain that stands still.
const MAX_REMEMBERED: usize = 20_000;
/// What nodes say of a batch that is too much at once, or that one call has starved of gas.
const TOO_MUCH: [&str; 7] =
    ["gas", "revert", "too large", "too big", "size", "timeout", "evm error"];

/// A contract, and the calldata to ask it.
type Question = (Address, Bytes);
type Replies = Shared<BoxFuture<'static, Result<Arc<[Reply]>>>>;
/// The calls of a batch, each with the gas declared for it, until it is sent.
type Queue = Arc<Mutex<Option<Vec<(Question, usize)>>>>;

#[derive(Default)]
pub(super) struct Batcher {
    open: Option<(Queue, Replies)>,
    asked: HashMap<Question, Ticket>,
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
        let ticket = self.queue(link, block, (key.clone(), gas));
        if self.asked.len() >= MAX_REMEMBERED {
            self.asked.clear();
        }
        self.asked.insert(key, ticket.clone());
        ticket
    }

    fn queue(&mut self, link: &Arc<Link>, block: B256, call: (Question, usize)) -> Ticket {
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
        let requests = requests.iter().map(|calls| send(&link, block, calls));
        Ok(try_join_all(requests).await?.into_iter().flatten().collect())
    })
    .await
}

/// Cuts a batch into requests that a node accepts, which go out side by side.
fn into_requests(calls: Vec<(Question, usize)>) -> Vec<Vec<Question>> {
    let (mut requests, mut total) = (Vec::<Vec<Question>>::new(), 0);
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

/// Halves a batch that the node finds too much, until only the call at fault fails.
fn send<'a>(
    link: &'a Link,
    block: B256,
    calls: &'a [Question],
) -> BoxFuture<'a, Result<Vec<Reply>>> {
    Box::pin(async move {
        let data = multicall::encode(calls);
        let params =
            (json!({ "to": link.spec.multicall3, "data": data }), json!({ "blockHash": block }));
        match link.node.request::<Bytes>("eth_call", params).await {
            Ok(returned) => multicall::decode(&link.spec, &returned, calls.len()),
            Err(RpcError::Refused(refusal)) if refusal.mentions(&TOO_MUCH) => {
                if calls.len() == 1 {
                    return Ok(vec![Reply::default()]);
                }
                let (left, right) = calls.split_at(calls.len() / 2);
                let halves = try_join(send(link, block, left), send(link, block, right));
                Ok(<[_; 2]>::from(halves.await?).concat())
            }
            Err(error) => Err(error.into()),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_bounded_by_calls_and_by_declared_gas() {
        let sizes = |gas: &[usize]| {
            let call = Question::default();
            let requests = into_requests(gas.iter().map(|&gas| (call.clone(), gas)).collect());
            requests.iter().map(Vec::len).collect::<Vec<_>>()
        };
        assert_eq!(sizes(&[0; 1_001]), [500, 500, 1]);
        assert_eq!(sizes(&[0, 30_000_000, 0, 30_000_000, 10_000_000, 1]), [3, 2, 1]);
    }
}
