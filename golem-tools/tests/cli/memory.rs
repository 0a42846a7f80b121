//! `memory export` and `memory import`.

use bardo_tools::{Value, json};
use bardo_tools_testkit::assert_has;

use crate::owner::Owner;

#[test]
fn a_backup_of_more_than_a_page_restores_whole_and_one_that_is_cut_not_at_all() {
    let page = |serials: std::ops::Range<u64>| {
        let entry = |serial| {
            let id = format!("mem_{:016x}", (1_000_000_u64 << 21) + serial);
            json!({ "id": id, "kind": "episode", "text": "Swapped.", "author": "local", "created_at": 1000, "updated_at": 1000 })
        };
        json!({ "format": "bardo-grimoire", "version": 1, "entries": serials.map(entry).collect::<Value>() })
    };
    let (old, new) = (Owner::new(), Owner::new());
    old.write("seed", &format!("\u{feff}{}\r\n{:#}\r\n", page(0..10_000), page(10_000..10_001)));
    assert_eq!(old.json(&["memory", "import", "seed"])["added"], 10_001);
    assert_has!(old.error(&["memory", "export", "seed"]), "exists");
    assert_eq!(old.json(&["memory", "export", "backup"])["entries"], 10_001);

    let backup = old.read("backup");
    for (cut, cause) in [
        (backup.lines().next().unwrap(), "last page"),
        (&backup[..backup.len() - 9], "not an export"),
    ] {
        new.write("cut", cut);
        assert_has!(new.error(&["memory", "import", "cut"]), cause);
    }
    new.write("backup", &backup);
    assert_eq!(new.json(&["memory", "import", "backup"])["added"], 10_001);
    new.json(&["memory", "export", "again"]);
    assert!(new.read("again") == backup);
}
