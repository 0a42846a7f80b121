//! How many blocks to ask for at once, and how many pages side by side.

use std::time::Duration;

/// Providers cap a range at a round number, so these sizes meet most caps exactly.
const SPANS: [u64; 19] = [
    1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000,
    200_000, 500_000, 1_000_000,
];
const FIRST_RUNG: usize = 12;
/// The size to fall back on when a larger page gets no answer at all.
const CAUTIOUS_RUNG: usize = 8;
const MAX_WIDTH: usize = 8;
/// A page with more logs than this, or one that took longer, is large enough.
const FULL_PAGE: usize = 2_500;
const SLOW_PAGE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Pace {
    rung: usize,
    /// The highest rung that may be tried.
    ceiling: usize,
    width: usize,
    /// Light pages in a row at this size, and how many it takes to try the next.
    calm: u32,
    patience: u32,
    /// The most blocks that the node has served at once.
    longest: u64,
    /// Whether it has served a page since it last refused one.
    is_served: bool,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self {
            rung: FIRST_RUNG,
            ceiling: SPANS.len() - 1,
            width: 2,
            calm: 0,
            patience: 0,
            longest: 0,
            is_served: true,
        }
    }

    pub(super) fn span(&self) -> u64 {
        SPANS[self.rung]
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    /// The most blocks that a page can be expected to hold, given what the node has done so far.
    pub(super) fn best_span(&self) -> u64 {
        let has_met_cap = self.patience > 0 && self.is_served;
        if has_met_cap { self.longest } else { SPANS[SPANS.len() - 1] }
    }

    pub(super) fn served(&mut self, blocks: u64, logs: usize, took: Duration) {
        self.longest = self.longest.max(blocks);
        self.width = (self.width * 2).min(MAX_WIDTH);
        if blocks < self.span() {
            return;
        }
        self.is_served = true;
        self.calm = if logs < FULL_PAGE && took < SLOW_PAGE { self.calm + 1 } else { 0 };
        if self.calm > self.patience {
            (self.rung, self.calm) = ((self.rung + 1).min(self.ceiling), 0);
        }
    }

    /// A node with no cap may time out on a page where another would refuse it. False if the page
    /// was too small for that to be the cause, or if this has been tried.
    pub(super) fn slow_down(&mut self, blocks: u64) -> bool {
        let may_help = blocks > SPANS[CAUTIOUS_RUNG] && self.ceiling > CAUTIOUS_RUNG + 1;
        if may_help {
            (self.rung, self.ceiling) = (self.rung.min(CAUTIOUS_RUNG), CAUTIOUS_RUNG + 1);
            (self.width, self.calm) = (1, 0);
        }
        may_help
    }

    pub(super) fn refused(&mut self, blocks: u64) {
        if self.is_served {
            self.patience = (self.patience * 4).clamp(8, 128);
        }
        self.rung = SPANS.partition_point(|span| *span < blocks).saturating_sub(1);
        (self.width, self.calm, self.is_served) = (1, 0, false);
    }
}
