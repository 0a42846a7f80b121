//! The catalog page, in headless Chromium.

use bardo_tools_testkit::interop;

use crate::process::Process;

#[test]
fn a_browser_finds_a_tool_and_tries_it() {
    let server = Process::start("", |command| command.args(["--devnet", "--x402"]));
    let mut suite = interop::tsx();
    suite.env("SERVER_URL", &server.client.url).env("SERVER_KEY", &server.client.key);
    interop::run(suite.args(["--test", "page/page.test.ts"]));
}
