//! Text in any script is stored as it was written, and found again.

use bardo_tools::json;
use bardo_tools::runtime::store::sqlx;

use super::{Mind, texts};

/// Each text, and queries that must find it first.
const NOTES: [(&str, &[&str]); 9] = [
    ("วันนี้ไม่ซื้อETHเพราะค่าธรรมเนียมแพงเกินไปสำหรับพอร์ตของเรา", &["ไม่ซื้อ", "ค่าธรรมเนียม", "eth"]),
    ("The Cafe\u{301} pool\nis\tshallow", &["Café", "cafe\u{301}", "cafe", "pool", "shallow"]),
    ("من نمی\u{200c}خواهم بفروشم", &["نمی\u{200c}خواهم", "نمیخواهم"]),
    ("हिन्दी में ज़रूर", &["हिन्दी", "ज़रूर"]),
    ("イーサリアムを売らない", &["イーサリアム"]),
    ("이더리움을 샀다", &["이더리움"]),
    ("👩🏽\u{200d}💻 shipped ❤\u{fe0f}", &["👩🏽\u{200d}💻", "shipped"]),
    ("  - first\r\n\r\n\t- second\u{a0}line\n", &["second"]),
    ("\u{200f}שלום\u{200e} \u{0}\u{1b} quoted", &["שלום", "quoted"]),
];

#[tokio::test]
async fn text_is_stored_found_exported_and_imported_as_written() {
    for mind in Mind::on_each_store() {
        for (text, _) in NOTES {
            assert_eq!(mind.note(text).await["text"], text);
        }
        let heir = Mind::new();
        heir.ok("memory_import_grimoire", json!({ "data": mind.export().await })).await;
        for mind in [&mind, &heir] {
            for (text, queries) in NOTES {
                for query in queries {
                    let found = mind.search(query).await;
                    assert_eq!(found.first().map(String::as_str), Some(text), "{query}");
                }
            }
            assert_eq!(mind.search(NOTES[0].0).await, [NOTES[0].0]);
        }
    }
}

#[tokio::test]
async fn blank_or_long_text_is_refused_whole() {
    let mind = Mind::new();
    for text in ["", " \u{200b} \n", &"x".repeat(4001)] {
        let error = mind.call("memory_store_episode", json!({ "text": text })).await.unwrap_err();
        assert_eq!(error.message(), "`text` takes 1 to 4000 characters.");
    }
    assert!(mind.search("").await.is_empty());
}

#[tokio::test]
async fn names_that_differ_by_a_tone_mark_are_two_names() {
    for mind in Mind::on_each_store() {
        // "Not" and "wood".
        for name in ["ไม่", "ไม้"] {
            let set = json!({ "name": format!("{name}\u{0}"), "text": name });
            assert_eq!(mind.ok("update_directive", set).await["entry"]["name"], name);
        }
        mind.ok("update_directive", json!({ "name": "ไม้", "remove": true })).await;
        assert_eq!(texts(&mind.ok("memory_search", json!({})).await["directives"]), ["ไม่"]);
    }
}

#[tokio::test]
async fn a_guest_keeps_its_spelling_but_can_hide_nothing() {
    let mind = Mind::new();
    let text = "ไม่ซื้อ\u{e0073}\u{e0065}\u{202e}\r\nنمی\u{200c}خواهم\u{1b}";
    let stored = mind.as_guest("guest", "memory_store_episode", json!({ "text": text })).await;
    assert_eq!(stored.unwrap()["text"], "ไม่ซื้อ\nنمی\u{200c}خواهم");
}

#[tokio::test]
async fn an_entry_that_release_1_0_indexed_is_found_and_leaves_no_terms_behind() {
    let mind = Mind::new();
    let store = async |text| {
        mind.ok("memory_store_strategy", json!({ "name": "old", "text": text })).await;
    };
    store("Café pool\nshallow ไมซือ").await;
    let pool = mind.store().pool().await.unwrap();
    let as_released = "DELETE FROM memory_terms; \
        INSERT INTO memory_terms SELECT column1, shelf, id \
        FROM memories, (VALUES ('old'), ('cafe'), ('poolshallow'), ('aimchuu'))";
    sqlx::raw_sql(as_released).execute(pool).await.unwrap();
    assert_eq!(mind.search("ไม่ซื้อ").await, ["Café pool\nshallow ไมซือ"]);

    store("Deep").await;
    let terms = sqlx::query_scalar("SELECT term FROM memory_terms ORDER BY term");
    let terms: Vec<String> = terms.fetch_all(pool).await.unwrap();
    assert_eq!(terms, ["deep", "old"]);
}
