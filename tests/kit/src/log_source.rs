//! A long chain that is made up on demand, for sizes that no devnet reaches.

use std::fmt::Write;
use std::ops::RangeInclusive;

use bardo_tools_core::prelude::{Address, B256, U256};
use serde_json::{Value, json};

use crate::{Proxy, Request, Verdict};

/// The topic of a v3 pool's `Swap`.
const SWAP: &str = "0xc42079f94a6350d7e6235f29174924f928cc2ac818eb64fed8004e115fbcca67";
const GENESIS_TIME: u64 = 1_700_000_000;
/// Blocks take two seconds up to this one, and a quarter of a second after it.
const SPEED_UP: u64 = 5_000_000;

/// Blocks and one v3 pool's swaps. Contract calls go on to the devnet behind the proxy.
#[derive(Clone, Copy, Debug)]
pub struct LogSource {
    /// The pool that logs the swaps.
    pub pool: Address,
    /// The latest block.
    pub head: u64,
    /// The most blocks whose logs it serves at once.
    pub max_blocks: u64,
    /// About one block in this many has a swap.
    pub every: u64,
    /// From this block on, hashes and swaps are those of another fork.
    pub fork: u64,
    /// Whether logs carry their block's time.
    pub timestamps: bool,
}

impl LogSource {
    /// Twenty million blocks, served a thousand at a time.
    pub fn new(pool: Address) -> Self {
        Self {
            pool,
            head: 20_000_000,
            max_blocks: 1_000,
            every: 250,
            fork: u64::MAX,
            timestamps: true,
        }
    }

    /// Makes the proxy answer as this chain from now on.
    pub fn serve(self, proxy: &Proxy) {
        proxy.rule(move |request| self.answer(request));
    }

    /// The time of a block.
    pub fn time(&self, block: u64) -> u64 {
        GENESIS_TIME + 2 * block.min(SPEED_UP) + block.saturating_sub(SPEED_UP) / 4
    }

    /// The swaps in `blocks`: each one's block, and the currency 0 that it sold.
    pub fn swaps(self, blocks: RangeInclusive<u64>) -> impl DoubleEndedIterator<Item = (u64, u64)> {
        let (from, to) =
            (blocks.start().div_ceil(self.every), self.head.min(*blocks.end()) / self.every);
        // With none left out, every page would hold a round number of logs and look cut short.
        let blocks = (from..=to).filter(|n| n % 331 != 0).map(move |n| n * self.every);
        blocks.map(move |block| (block, 1_000 + block % 977 + u64::from(block >= self.fork)))
    }

    /// What this chain says to a call.
    pub fn answer(&self, request: &Request) -> Verdict {
        let Request { method, params, .. } = request;
        match method.as_str() {
            "eth_blockNumber" => Verdict::Result(hex(self.head)),
            "eth_getBlockByNumber" => {
                Verdict::Result(self.header(height(&params[0]).unwrap_or(self.head)))
            }
            "eth_getLogs" => {
                let blocks = request.log_blocks().expect("a range of blocks");
                if blocks.end() - blocks.start() >= self.max_blocks {
                    return Verdict::Error(-32005, "Your plan allows fewer blocks".into());
                }
                let is_asked = params[0].to_string().contains(&format!("{:#x}", self.pool));
                Verdict::Result(
                    self.swaps(blocks).filter(|_| is_asked).map(|swap| self.log(swap)).collect(),
                )
            }
            "eth_call" => Verdict::ForwardWith(json!([params[0], "latest"])),
            _ => Verdict::Forward,
        }
    }

    fn hash(&self, block: u64) -> B256 {
        let fork = if block >= self.fork { self.fork } else { u64::MAX };
        U256::from_limbs([block, fork, 0, 0]).into()
    }

    fn header(&self, block: u64) -> Value {
        if block > self.head {
            return Value::Null;
        }
        json!({ "number": hex(block), "hash": self.hash(block), "timestamp": hex(self.time(block)) })
    }

    fn log(&self, (block, sold): (u64, u64)) -> Value {
        let (sold, price) = (U256::from(sold), (U256::ONE << 96) + U256::from(block));
        let mut data = String::from("0x");
        for word in [sold, sold.wrapping_neg(), price, U256::from(u64::MAX), U256::ZERO] {
            write!(data, "{}", &B256::from(word).to_string()[2..]).expect("a string takes text");
        }
        json!({
            "address": self.pool,
            "topics": [SWAP, B256::ZERO, B256::ZERO],
            "data": data,
            "blockNumber": hex(block),
            "blockTimestamp": self.timestamps.then(|| hex(self.time(block))),
            "transactionHash": self.hash(block),
            "logIndex": "0x0",
        })
    }
}

impl Request {
    /// The blocks that it asks for, if it asks for logs.
    pub fn log_blocks(&self) -> Option<RangeInclusive<u64>> {
        Some(height(&self.params[0]["fromBlock"])?..=height(&self.params[0]["toBlock"])?)
    }
}

fn height(tag: &Value) -> Option<u64> {
    u64::from_str_radix(tag.as_str()?.strip_prefix("0x")?, 16).ok()
}

fn hex(number: u64) -> Value {
    format!("{number:#x}").into()
}
