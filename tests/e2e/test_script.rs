//! `.ci/test`, the README's test command, on imitated systems.

use std::process::Command;

use bardo_tools_testkit::assert_has;

/// A system with all but Chromium and Python's `venv`. Its programs are shell functions, and its
/// `PATH` is empty, so nothing real is run.
const SYSTEM: &str = r#"
    PATH=/nonexistent; unset CHROMIUM
    for program in npm node cc initdb curl ps; do eval "$program() { :; }"; done
    cargo() { echo "ran cargo $*"; }
    python3() { false; }
    sudo() { "$@"; }
    env() { "${@:2}"; }
"#;
const APT: &str = r#"
    apt-get() {
        echo "ran apt-get $*"
        [[ $1 == update ]] || { chromium() { :; }; python3() { :; }; }
    }
"#;

/// Whether the script succeeded, and what it printed.
fn run(more: &str, arguments: &[&str]) -> (bool, String) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/test");
    let commands = format!("{SYSTEM}\n{more}\nsource \"$0\"");
    let ran =
        Command::new("bash").args(["-c", &commands, script]).args(arguments).output().unwrap();
    (ran.status.success(), String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap())
}

#[test]
fn it_installs_only_what_is_missing_and_runs_the_tests() {
    let (succeeded, output) = run(APT, &["swaps"]);

    assert!(succeeded, "{output}");
    assert_has!(
        output,
        "--no-install-recommends chromium python3-venv\n",
        "ran cargo test --workspace --no-fail-fast swaps\n"
    );
}

#[test]
fn it_names_what_it_cannot_install() {
    for apt in ["", "apt-get() { false; }"] {
        let (succeeded, output) = run(&format!("{apt}\nnode() {{ false; }}"), &[]);

        assert!(!succeeded && !output.contains("ran cargo"), "{output}");
        assert_has!(output, "Node.js 20", "the package chromium", "the package python3-venv");
        assert!(!output.contains("PostgreSQL"), "{output}");
    }
}
