//! Reads logs in pages whose size adapts to the provider.
//!
//! Providers cap the block range, the number of results or the reply's size, each in its own words.
//! So the words are ignored: a refused page is asked again at half the size.

use std::ops::RangeInclusive;
use std::time::Duration;

use alloy_primitives::U64;
pub use alloy_rpc_types_eth::{Filter, Log};
use bardo_tools::{Code, Result};

use super::View;
use crate::rpc::RpcError;
use crate::task::boxed;

/// The node does not give the logs of a block.
pub const LOGS_REFUSED: Code = Code::new("DATA_LOGS_UNAVAILABLE");

const FIRST_SPAN: u64 = 10_000;
/// Pages that must succeed after a refusal before a larger one is tried.
const PATIENCE: u32 = 8;
/// A page with more logs than this is large enough.
const FULL_PAGE: usize = 5_000;
/// Some providers cut a list at a round number and say nothing.
const ROUND_NUMBER: usize = 500;
/// Nodes behind one URL may lag each other by this much; older blocks are safe to ask of any.
const LAG_WINDOW: Duration = Duration::from_secs(1800);

/// All the logs of a run of blocks.
#[derive(Debug)]
pub struct LogPage {
    /// The blocks that the page covers.
    pub blocks: RangeInclusive<u64>,
    /// Their logs, oldest first.
    pub logs: Vec<Log>,
}

/// A walk over a range of blocks, oldest first.
#[derive(Debug)]
pub struct LogScan {
    view: View,
    filter: Filter,
    remaining: RangeInclusive<u64>,
    span: u64,
    pages_until_growth: u32,
}

impl View {
    /// Starts to read the logs that match `filter`, in `blocks` as far as this view's block.
    pub fn logs(&self, filter: Filter, blocks: RangeInclusive<u64>) -> LogScan {
        let remaining = *blocks.start()..=self.block().number.min(*blocks.end());
        LogScan { view: self.clone(), filter, remaining, span: FIRST_SPAN, pages_until_growth: 0 }
    }

    /// All the logs of `blocks`, oldest first, or `None` if the node wants a shorter range.
    pub(crate) async fn log_page(
        &self,
        filter: &Filter,
        blocks: RangeInclusive<u64>,
    ) -> Result<Option<Vec<Log>>> {
        let (from, to) = blocks.into_inner();
        let page = match self.ask_logs(filter, from, to).await {
            Ok(logs) if from == to && may_be_cut(&logs) => self.ask_receipts(filter, from).await,
            page => page,
        };
        match page {
            Ok(mut logs) if from == to || !may_be_cut(&logs) => {
                logs.sort_by_key(|log| (log.block_number, log.log_index));
                Ok(Some(logs))
            }
            Err(RpcError::Unanswered(error)) => Err(error),
            Err(RpcError::Refused(refusal)) if from == to => {
                let chain = &self.spec().name;
                let message = format!(
                    "The node refuses the logs of block {from} on {chain}. It may keep no history \
                     that old: ask for later blocks, or use another endpoint."
                );
                Err(LOGS_REFUSED.error(message).with_outside_text(&refusal.message))
            }
            _ => Ok(None),
        }
    }

    async fn ask_logs(&self, filter: &Filter, from: u64, to: u64) -> Result<Vec<Log>, RpcError> {
        let filter = [filter.clone().from_block(from).to_block(to)];
        let depth = u32::try_from(self.block().number - to).unwrap_or(u32::MAX);
        if self.spec().block_time.saturating_mul(depth) < LAG_WINDOW {
            self.node().request_at_height("eth_getLogs", filter, to).await
        } else {
            self.node().request("eth_getLogs", filter).await
        }
    }

    /// One block cannot be split, but its receipts hold its logs too.
    async fn ask_receipts(&self, filter: &Filter, block: u64) -> Result<Vec<Log>, RpcError> {
        #[derive(serde::Deserialize)]
        struct Receipt {
            logs: Vec<Log>,
        }
        let receipts: Vec<Receipt> = self
            .node()
            .request_at_height("eth_getBlockReceipts", [U64::from(block)], block)
            .await?;
        let logs = receipts.into_iter().flat_map(|receipt| receipt.logs);
        Ok(logs.filter(|log| filter.matches(&log.inner)).collect())
    }
}

impl LogScan {
    /// The next page, whole, or `None` at the end.
    #[boxed]
    pub async fn next_page(&mut self) -> Result<Option<LogPage>> {
        while !self.remaining.is_empty() {
            let (from, end) = self.remaining.clone().into_inner();
            let to = end.min(from.saturating_add(self.span - 1));
            match self.view.log_page(&self.filter, from..=to).await? {
                Some(logs) => return Ok(Some(self.advance(to, logs))),
                None => (self.span, self.pages_until_growth) = ((to - from).div_ceil(2), PATIENCE),
            }
        }
        Ok(None)
    }

    /// All the logs, or an error if there are more than `limit`. Never a short list.
    #[boxed]
    pub async fn collect(mut self, limit: usize) -> Result<Vec<Log>> {
        let mut logs = Vec::new();
        while let Some(page) = self.next_page().await? {
            logs.extend(page.logs);
            if logs.len() > limit {
                let block = page.blocks.end();
                return Err(Code::TOO_MANY_LOGS.error(format!(
                    "There are over {limit} logs by block {block}. Ask for fewer blocks."
                )));
            }
        }
        Ok(logs)
    }

    fn advance(&mut self, to: u64, logs: Vec<Log>) -> LogPage {
        let blocks = *self.remaining.start()..=to;
        self.remaining = to + 1..=*self.remaining.end();
        self.pages_until_growth = self.pages_until_growth.saturating_sub(1);
        if self.pages_until_growth == 0 && logs.len() < FULL_PAGE {
            self.span = self.span.saturating_mul(2);
        }
        LogPage { blocks, logs }
    }
}

fn may_be_cut(logs: &[Log]) -> bool {
    !logs.is_empty() && logs.len().is_multiple_of(ROUND_NUMBER)
}
