//! Times Bardo Tools beside its peers, and prints each ratio with its target.
//!
//! Arguments pick the groups to run; with none, all run. The exit code is 1 if a target is missed.

mod pool_math;
mod quotes;
mod report;
mod timing;

use std::pin::Pin;
use std::process::ExitCode;

use crate::report::Report;

type Group = for<'a> fn(&'a mut Report) -> Pin<Box<dyn Future<Output = ()> + 'a>>;

const GROUPS: &[(&str, Group)] = &[
    ("round-trips", |report| Box::pin(quotes::round_trips(report))),
    ("pool-math", |report| Box::pin(pool_math::run(report))),
    ("warm-quote", |report| Box::pin(quotes::warm(report))),
];

#[tokio::main]
async fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names = || GROUPS.iter().map(|(name, _)| *name);
    if let Some(typo) = wanted.iter().find(|typed| !names().any(|name| name == *typed)) {
        eprintln!("{}", bardo_tools::text::unknown("group", typo, names()));
        return ExitCode::from(2);
    }
    let mut report = Report::start();
    for (name, group) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|typed| typed == name) {
            group(&mut report).await;
        }
    }
    report.finish()
}
