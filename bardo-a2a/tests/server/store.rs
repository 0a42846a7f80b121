//! The server's store: its health, and what a stop leaves on disk.

use std::fs;

use bardo_tools::runtime::Store;
use bardo_tools::runtime::store::sqlx;
use bardo_tools::{ToolRegistry, json};
use bardo_tools_testkit::until;
use reqwest::Method;

use crate::client::{answer, result};
use crate::fixture::Fixture;
use crate::process::Process;

#[tokio::test]
async fn health_is_red_while_the_store_can_be_read_but_not_written() {
    let server = Fixture::start("").await;
    let health = async || answer(server.request(Method::GET, "/health")).await.0;
    assert_eq!(health().await, 200);

    let store = Store::new(None, Some(server.home.path())).unwrap();
    let refuse_writes = sqlx::raw_sql(
        "CREATE TRIGGER full BEFORE INSERT ON counters BEGIN SELECT RAISE(FAIL, 'full'); END",
    );
    refuse_writes.execute(store.pool().await.unwrap()).await.unwrap();
    until(async || (health().await == 503).then_some(())).await;
}

#[tokio::test]
async fn the_file_alone_holds_a_halt_after_a_stop() {
    let mut server = Process::start("public_endpoints = false", |command| command);
    result(&server.client.call("emergency_halt", json!({ "reason": "a test" })).await);
    server.terminate();
    assert!(server.wait().success());

    let copy = tempfile::tempdir().unwrap();
    fs::copy(server.home().join("bardo.db"), copy.path().join("bardo.db")).unwrap();
    let golem = ToolRegistry::builder().home(copy.path()).build().unwrap();
    assert!(golem.owner().resume().await.unwrap(), "it was not halted");
}
