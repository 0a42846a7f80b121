//! Cuts a range of blocks into what the cache has and what the node must give.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

pub(super) type Blocks = RangeInclusive<u64>;

pub(super) fn length(blocks: &Blocks) -> u64 {
    (blocks.end() + 1).saturating_sub(*blocks.start())
}

/// A run of blocks with one source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Leg {
    pub(super) blocks: Blocks,
    /// The cache's segment that holds it, if any.
    pub(super) segment: Option<i64>,
}

/// What a scan has yet to ask for, in its order.
#[derive(Debug, Default)]
pub(super) struct Route {
    legs: VecDeque<Leg>,
    backwards: bool,
}

impl Route {
    /// `cached` is sorted by first block, and may overlap itself or reach outside `blocks`.
    pub(super) fn new(blocks: &Blocks, cached: Vec<Leg>, backwards: bool) -> Self {
        let (mut legs, mut next, end) = (VecDeque::new(), *blocks.start(), *blocks.end());
        for Leg { blocks, segment } in cached {
            let (from, to) = (next.max(*blocks.start()), end.min(*blocks.end()));
            if from <= to {
                legs.extend((next < from).then(|| Leg { blocks: next..=from - 1, segment: None }));
                legs.push_back(Leg { blocks: from..=to, segment });
                next = to + 1;
            }
        }
        legs.extend((next <= end).then_some(Leg { blocks: next..=end, segment: None }));
        if backwards {
            legs.make_contiguous().reverse();
        }
        Self { legs, backwards }
    }

    pub(super) fn peek(&self) -> Option<&Leg> {
        self.legs.front()
    }

    /// The next cached leg, or up to `span` blocks for the node.
    pub(super) fn take(&mut self, span: u64) -> Option<Leg> {
        let leg = self.legs.front_mut()?;
        if leg.segment.is_some() || length(&leg.blocks) <= span {
            return self.legs.pop_front();
        }
        let (from, to) = leg.blocks.clone().into_inner();
        let blocks;
        (blocks, leg.blocks) = if self.backwards {
            (to + 1 - span..=to, from..=to - span)
        } else {
            (from..=from + span - 1, from + span..=to)
        };
        Some(Leg { blocks, segment: None })
    }

    /// Undoes the last [`take`](Self::take).
    pub(super) fn put_back(&mut self, leg: Leg) {
        match self.legs.front_mut() {
            Some(Leg { blocks, segment: None }) if leg.segment.is_none() => {
                let (from, to) = leg.blocks.into_inner();
                *blocks = from.min(*blocks.start())..=to.max(*blocks.end());
            }
            _ => self.legs.push_front(leg),
        }
    }

    /// How many blocks the node has yet to be asked for.
    pub(super) fn uncached(&self) -> u64 {
        self.legs.iter().filter(|leg| leg.segment.is_none()).map(|leg| length(&leg.blocks)).sum()
    }
}
