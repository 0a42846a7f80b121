//! The table of results.

use std::fmt::Display;
use std::process::ExitCode;

use crate::timing::Nanos;

/// Prints rows as they come, and remembers whether any missed its target.
pub(crate) struct Report {
    missed: usize,
}

impl Report {
    pub(crate) fn start() -> Self {
        if cfg!(debug_assertions) {
            eprintln!("This is a debug build, so its timings mean nothing. Add --release.");
        }
        print_row(["What", "Ours", "Peer", "Ratio", "Target", ""]);
        Self { missed: 0 }
    }

    /// A time that must be at most `1 / speedup` of the peer's.
    pub(crate) fn faster(&mut self, what: &str, ours: Nanos, peer: (&str, Nanos), speedup: f64) {
        let ratio = peer.1.0 / ours.0.max(1.0);
        let peer = format!("{} {}", peer.0, peer.1);
        let (ratio_text, target) = (format!("{ratio:.2}×"), format!("≥ {speedup:.2}×"));
        self.row([what, &ours.to_string(), &peer, &ratio_text, &target], ratio >= speedup);
    }

    /// A comparison that has no target, and puts the row above it in proportion.
    pub(crate) fn beside(&mut self, what: &str, ours: Nanos, peer: (&str, Nanos)) {
        let ratio = format!("{:.2}×", peer.1.0 / ours.0.max(1.0));
        print_row([what, &ours.to_string(), &format!("{} {}", peer.0, peer.1), &ratio, "", ""]);
    }

    /// A figure with no peer and no target.
    pub(crate) fn note(&mut self, what: &str, ours: impl Display) {
        print_row([what, &ours.to_string(), "", "", "", ""]);
    }

    /// A count or a size that must not pass `limit`.
    pub(crate) fn at_most<T: Display + PartialOrd>(&mut self, what: &str, ours: T, limit: T) {
        self.row([what, &ours.to_string(), "", "", &format!("≤ {limit}")], ours <= limit);
    }

    pub(crate) fn finish(self) -> ExitCode {
        if self.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn row(&mut self, [what, ours, peer, ratio, target]: [&str; 5], met: bool) {
        self.missed += usize::from(!met);
        print_row([what, ours, peer, ratio, target, if met { "met" } else { "MISSED" }]);
    }
}

fn print_row([what, ours, peer, ratio, target, verdict]: [&str; 6]) {
    println!("{what:<58} {ours:>10}  {peer:<30} {ratio:>9}  {target:<9} {verdict}");
}
