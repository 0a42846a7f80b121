//! The manual's settings and commands.

use std::fs;

use bardo_a2a::ServerSettings;
use bardo_tools::config::Environment;
use bardo_tools::{Result, Settings, ToolRegistry};
use bardo_tools_testkit::manual;

use crate::process::Process;

/// Loads a `golem.toml` as the server does, which dials nothing.
fn load(text: &str) -> Result<()> {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("golem.toml");
    let text = text.replace("MARKET_ID", &format!("0x{}", "11".repeat(32)));
    fs::write(&file, text.replace("0x...", &format!("0x{}", "11".repeat(20)))).unwrap();
    fs::write(home.path().join("tokens.json"), r#"{ "tokens": [] }"#).unwrap();

    let environment: Environment =
        [("BARDO_HOME", home.path().to_str().unwrap())].into_iter().collect();
    let mut settings = Settings::load_from(Some(&file), &environment)?;
    ServerSettings::load(&settings, &environment)?.check()?;
    // A delegation's files are signed by the reader.
    settings.wallet.delegation = None;
    ToolRegistry::from_settings(settings).map(drop)
}

#[tokio::test]
async fn its_settings_load() {
    let mut files = manual::blocks("toml");
    files.retain(|block| !block.text.contains("[dependencies]"));
    let faults: Vec<_> =
        files.iter().filter_map(|file| Some((file, load(&file.text).err()?))).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn its_commands_start_a_server() {
    let mut commands: Vec<_> = manual::commands("bardo-a2a").into_iter().map(|c| c.text).collect();
    commands.sort();
    commands.dedup();
    for words in commands {
        let mut server = Process::start("public_endpoints = false", |command| {
            command.args(words.split_whitespace())
        });
        server.terminate();
        assert!(server.wait().success(), "{words}: {}", server.log());
    }
}
