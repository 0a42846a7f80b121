//! Times for the logs of a node that sends none, without a request for each block.

use bardo_tools::Result;
use futures_util::future::{try_join, try_join_all};

use super::Record;
use crate::{Block, View};

/// A page gets an exact time for each this many seconds that it spans,
const SECONDS_PER_SAMPLE: u64 = 120;
/// up to this many.
const MAX_SAMPLES: u64 = 32;

/// Reads the times of some of the records' blocks, and interpolates between them for the others.
pub(super) async fn fill(view: &View, records: &mut [Record]) -> Result<()> {
    let untimed = records.iter().filter(|record| record.time_is_estimate);
    let mut blocks: Vec<u64> = untimed.map(|record| record.block).collect();
    blocks.dedup();
    let known = match blocks[..] {
        [] => return Ok(()),
        [only] => vec![view.block_at(only).await?],
        [first, ref between @ .., last] => {
            let (first, last) = try_join(view.block_at(first), view.block_at(last)).await?;
            let wanted = last.timestamp.saturating_sub(first.timestamp) / SECONDS_PER_SAMPLE;
            let count = usize::try_from(wanted.min(MAX_SAMPLES)).unwrap_or(0).min(between.len());
            let samples = (0..count).map(|n| between[(2 * n + 1) * between.len() / (2 * count)]);
            let samples = try_join_all(samples.map(|block| view.block_at(block))).await?;
            [vec![first], samples, vec![last]].concat()
        }
    };
    for record in records.iter_mut().filter(|record| record.time_is_estimate) {
        match known.binary_search_by_key(&record.block, |block| block.number) {
            Ok(at) => (record.time, record.time_is_estimate) = (known[at].timestamp, false),
            Err(next) => record.time = interpolate(known[next - 1], known[next], record.block),
        }
    }
    Ok(())
}

fn interpolate(early: Block, late: Block, number: u64) -> u64 {
    let seconds = late.timestamp.saturating_sub(early.timestamp);
    early.timestamp + seconds.saturating_mul(number - early.number) / (late.number - early.number)
}
