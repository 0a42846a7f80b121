//! Search in a small and a large Grimoire, and in the catalog.

use bardo_tools::runtime::clock;
use bardo_tools::{ToolRegistry, Value, json};

use crate::report::Report;
use crate::timing::{mean, medians};

const PAGE: u64 = 10_000;
const WORDS_PER_EPISODE: u64 = 16;
const VOCABULARY: f64 = 20_000.0;

/// Words follow Zipf's law, so `w1` is in most episodes and `w9000` in a handful.
fn episode(number: u64) -> Value {
    let word = |place: u64| {
        let mixed = (number * WORDS_PER_EPISODE + place).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        format!("w{}", VOCABULARY.powf(mixed as f64 / u64::MAX as f64).floor())
    };
    let text = (0..WORDS_PER_EPISODE).map(word).collect::<Vec<_>>().join(" ");
    let at = clock::now() - 100_000 + number;
    let id = format!("mem_{:016x}", (at * 1000) << 21);
    json!({ "id": id, "kind": "episode", "text": text, "author": "local", "created_at": at, "updated_at": at })
}

pub(crate) async fn run(report: &mut Report) {
    let home = tempfile::tempdir().expect("a folder");
    let golem = ToolRegistry::builder().home(home.path()).build().expect("a registry");
    let time = async |tool, arguments: &Value| {
        let call = async |_| golem.call(tool, arguments.clone()).await.expect("a result");
        medians(async || [mean(1, &call).await]).await[0]
    };
    for page in 0..10 {
        let entries: Vec<_> = (page * PAGE..(page + 1) * PAGE).map(episode).collect();
        let data =
            json!({ "data": { "format": "bardo-grimoire", "version": 1, "entries": entries } });
        let import = async |_| golem.call("memory_import_grimoire", data.clone()).await;
        let imported = mean(1, async |run| import(run).await.expect("an import")).await;
        if ![0, 9].contains(&page) {
            continue;
        }
        let size = (page + 1) * PAGE;
        report.note(&format!("Import 10,000 episodes, up to {size}"), imported);
        for (words, query) in [("common", "w1 w2 w3 w4"), ("mixed", "w2 w40 w700 w9000")] {
            let taken = time("memory_search", &json!({ "query": query })).await;
            report.note(&format!("Search {size} episodes for 4 {words} words"), taken);
        }
    }
    let request = json!({ "query": "how much ETH do I have on base" });
    report.note("search_context", time("search_context", &request).await);
}
