//! The short drill, on each store.

use std::process::Command;

fn drill(store: &str) {
    let mut drill = Command::new(env!("CARGO_BIN_EXE_bardo-tools-drill"));
    let output = drill.args(["--actions", "60", "--store", store]).output().expect("it starts");
    let [report, log] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && report.contains("actions: confirmed"), "{report}{log}");
}

#[test]
fn one_server_on_sqlite() {
    drill("sqlite");
}

#[test]
fn two_servers_on_postgresql() {
    drill("postgres");
}
