//! The outside crate's tool, through both binaries, against USDC's real contract on the devnet.
#![cfg(test)]

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use bardo_tools::{Value, json, sol};
use bardo_tools_testkit::{Reaped, devnet, isolated};

const TOOL: &str = "acme_check_freeze";
const KEY: &str = "the-owner-s-key-for-this-test-alone";

sol! {
    function blacklist(address account);
}

#[tokio::test]
async fn both_binaries_serve_the_tool() {
    let (devnet, home) = (devnet().await, tempfile::tempdir().unwrap());
    let account = devnet.account(1).address;
    devnet.admin().execute(devnet.token("USDC"), blacklistCall { account }).await.unwrap();
    let command = |program| {
        let mut command = isolated(program, home.path());
        command.env("BARDO_CONFIG", devnet.config_path()).env("BARDO_AUTH_TOKEN", KEY);
        command
    };
    let by_cli = |flags: [&str; 2]| -> Value {
        let mut cli = command(env!("CARGO_BIN_EXE_acme-tools"));
        let output = cli.args(["call", TOOL, "--json"]).args(flags).output().unwrap();
        String::from_utf8(output.stdout).unwrap().parse().unwrap()
    };
    let (usdc, dai) = (by_cli(["--account", &account.to_string()]), by_cli(["--token", "DAI"]));
    assert_eq!(json!([usdc["paused"], usdc["blocked"]]), json!([false, true]));
    assert_eq!(json!([dai["token"]["symbol"], dai["blocked"]]), json!(["DAI", null]));

    let mut server = command(env!("CARGO_BIN_EXE_acme-a2a"));
    let mut server = Reaped(server.args(["--port", "0"]).stdout(Stdio::piped()).spawn().unwrap());
    let greeting = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = greeting.split(' ').find(|word| word.starts_with("http://127.0.0.1:")).unwrap();

    let call = json!({ "tool": TOOL, "arguments": { "account": account } });
    let message = json!({ "messageId": "1", "role": "ROLE_USER", "parts": [{ "data": call }] });
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": { "message": message } });
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let request = http.post(format!("{url}/a2a")).bearer_auth(KEY).header("A2A-Version", "1.0");
    let reply: Value = request.json(&body).send().await.unwrap().json().await.unwrap();
    assert_eq!(reply["result"]["task"]["artifacts"][0]["parts"][0]["data"], usdc, "{reply}");
}
