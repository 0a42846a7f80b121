//! What an author sees after a mistake. `TRYBUILD=overwrite` records new messages.

use std::fs;

#[test]
fn each_mistake_gives_one_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");

    let fixtures = fs::read_dir("tests/ui").unwrap().map(|entry| entry.unwrap().path());
    for path in fixtures.filter(|path| path.extension().unwrap() == "stderr") {
        let report = fs::read_to_string(&path).unwrap();
        let is_heading = |line: &&str| line.starts_with("error") || line.starts_with("warning");
        assert_eq!(report.lines().filter(is_heading).count(), 1, "{}", path.display());
    }
}
