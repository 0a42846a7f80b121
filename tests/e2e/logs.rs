//! A log scan gives the whole answer or an error, whatever the provider's limits.

use bardo_tools::prelude::*;
use bardo_tools::runtime::chain::{Filter, Log};
use bardo_tools::{Value, json};
use bardo_tools_testkit::{Request, Verdict, assert_has};

use crate::support::Stage;

/// A new token, with a block of this many transfers for each entry of `blocks`.
struct History {
    stage: Stage,
    filter: Filter,
    head: u64,
    logs: Vec<Log>,
}

impl History {
    async fn of(blocks: &[usize]) -> Self {
        let stage = Stage::start().await;
        let admin = stage.devnet.admin();
        let token = admin.deploy_token("LOG", 18).await.unwrap();
        for &transfers in blocks {
            admin.fund(token, &vec![admin.deployer(); transfers], U256::from(1)).await.unwrap();
        }
        let filter = Filter::new().address(token);
        let logs: Vec<Log> =
            admin.request("eth_getLogs", [filter.clone().from_block(0)]).await.unwrap();
        assert!(logs.len() >= blocks.iter().sum());
        Self { head: admin.block_number().await.unwrap(), stage, filter, logs }
    }

    async fn scan(&self, limit: usize) -> Result<Vec<Log>> {
        let view = self.stage.golem().head().await;
        view.logs(self.filter.clone(), 0..=u64::MAX).collect(limit).await
    }

    /// Holds `eth_getLogs` to a rule, which is given the first and the last block asked for.
    fn provider(&self, mut rule: impl FnMut(u64, u64) -> Verdict + Send + 'static) {
        self.stage.proxy.rule(move |request| match &*request.method {
            "eth_getLogs" => rule(block(request, "fromBlock"), block(request, "toBlock")),
            _ => Verdict::Forward,
        });
    }

    async fn assert_whole(&self) {
        let places =
            |logs: &[Log]| Vec::from_iter(logs.iter().map(|log| (log.block_number, log.log_index)));
        let found = self.scan(usize::MAX).await.unwrap();
        assert_eq!(found.len(), self.logs.len());
        assert_eq!(places(&found), places(&self.logs));
    }
}

fn block(request: &Request, field: &str) -> u64 {
    u64::from_str_radix(&request.params[0][field].as_str().unwrap()[2..], 16).unwrap()
}

fn cut_at(count: usize) -> Verdict {
    Verdict::Rewrite(Box::new(move |logs: &mut Value| logs.as_array_mut().unwrap().truncate(count)))
}

#[tokio::test]
async fn pages_shrink_to_a_cap_on_blocks_in_any_wording() {
    let history = History::of(&[3, 1, 4, 1, 5]).await;
    let refusals: [fn() -> Verdict; 3] = [
        || Verdict::Error(-32602, "eth_getLogs is limited to a 50 range".into()),
        || Verdict::Error(-32614, "plage trop grande".into()),
        || Verdict::Status(413),
    ];
    for refusal in refusals {
        history.stage.proxy.reset();
        history.provider(move |from, to| if to - from < 50 { Verdict::Forward } else { refusal() });
        history.assert_whole().await;
        let pages = history.stage.proxy.count("eth_getLogs") as u64;
        assert!(pages < history.head / 15 + 20, "{pages} pages for {} blocks", history.head);
    }
}

#[tokio::test]
async fn pages_shrink_to_a_cap_on_results() {
    let history = History::of(&[6, 6, 6, 6]).await;
    let blocks: Vec<u64> = history.logs.iter().filter_map(|log| log.block_number).collect();
    history.provider(move |from, to| {
        match blocks.iter().filter(|at| (from..=to).contains(at)).count() {
            ..=10 => Verdict::Forward,
            _ => Verdict::Error(-32005, "query returned more than 10 results".into()),
        }
    });
    history.assert_whole().await;
    assert_has!(history.scan(20).await.unwrap_err(), "DATA_TOO_MANY_LOGS");
}

#[tokio::test]
async fn a_list_that_is_silently_cut_is_noticed_even_within_one_block() {
    let history = History::of(&[300, 300, 500, 620]).await;
    history.provider(|_, _| cut_at(500));
    history.assert_whole().await;
}

#[tokio::test]
async fn history_that_the_node_has_dropped_is_an_error() {
    let history = History::of(&[1]).await;
    history.provider(|from, _| match from {
        0..10 => Verdict::Error(4444, "pruned history unavailable".into()),
        _ => Verdict::Forward,
    });
    assert_has!(history.scan(100).await.unwrap_err(), "DATA_LOGS_UNAVAILABLE", "pruned history");
}

#[tokio::test]
async fn a_node_three_blocks_behind_leaves_no_gap() {
    let history = History::of(&[1, 2, 3, 4, 5]).await;
    let behind = json!(format!("{:#x}", history.head - 3));
    let mut first = None;
    history.stage.proxy.rule(move |request| {
        if !["eth_blockNumber", "eth_getLogs"].contains(&&*request.method) {
            return Verdict::Forward;
        }
        let lags = (request.exchange - *first.get_or_insert(request.exchange)) % 2 == 0;
        let mut params = request.params.clone();
        match &*request.method {
            _ if !lags => Verdict::Forward,
            "eth_blockNumber" => Verdict::Result(behind.clone()),
            _ => {
                params[0]["toBlock"] = behind.clone();
                Verdict::ForwardWith(params)
            }
        }
    });
    history.assert_whole().await;
    assert!(history.stage.proxy.count("eth_getLogs") > 1);
}
