//! The suites in `tests/interop`: the official clients against the real program, and the rest.

use std::process::Command;

use bardo_tools_testkit::interop;

use crate::process::Process;

fn against_a_server(client: &mut Command) {
    let server = Process::start("", |command| command.arg("--devnet"));
    interop::run(client.env("A2A_URL", &server.client.url).env("A2A_KEY", &server.client.key));
}

#[test]
fn the_javascript_client_for_1_0() {
    against_a_server(interop::tsx().args(["--test", "a2a/v1.test.ts"]));
}

#[test]
fn the_suites_that_need_no_server() {
    interop::run(interop::tsx().args(["--test", "test/address-book.test.ts"]));
}
