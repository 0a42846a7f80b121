//! The store keeps its halt, or is refused.

use std::fs;
use std::path::Path;

use bardo_tools::runtime::store::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use bardo_tools::runtime::store::sqlx::{self, Connection, SqliteConnection};
use bardo_tools::{Result, Settings, ToolRegistry};
use bardo_tools_testkit::{Postgres, assert_has};
use tempfile::{TempDir, tempdir};

fn golem(home: &Path) -> ToolRegistry {
    ToolRegistry::builder().home(home).build().unwrap()
}

async fn halted(home: &Path) -> ToolRegistry {
    let golem = golem(home);
    golem.owner().halt("a test", false).await.unwrap();
    golem
}

/// Whether a new Golem finds a halt in the store.
async fn finds_halt(home: &Path) -> Result<bool> {
    golem(home).owner().resume().await
}

/// By another process: to close a file in this one would drop SQLite's locks on it.
fn copy_of_the_file_alone(home: &Path) -> TempDir {
    let (mut copying, copy) = (std::process::Command::new("cp"), tempdir().unwrap());
    assert!(copying.arg(home.join("bardo.db")).arg(copy.path()).status().unwrap().success());
    copy
}

#[tokio::test]
async fn the_file_alone_holds_the_halt_of_a_golem_that_never_drops_its_registry() {
    let home = tempdir().unwrap();
    let _still_open = halted(home.path()).await;
    assert_eq!(finds_halt(copy_of_the_file_alone(home.path()).path()).await, Ok(true));
}

#[tokio::test]
async fn dropping_or_draining_saves_a_commit_that_a_reader_held_back() {
    for drains in [false, true] {
        let home = tempdir().unwrap();
        let other = golem(home.path());
        let mut reader = other.store().pool().await.unwrap().begin().await.unwrap();
        sqlx::query("SELECT 1 FROM counters").execute(&mut *reader).await.unwrap();
        let golem = halted(home.path()).await;
        reader.rollback().await.unwrap();
        assert_eq!(finds_halt(copy_of_the_file_alone(home.path()).path()).await, Ok(false));

        if drains {
            assert!(golem.drain().await);
        } else {
            drop(golem);
        }
        assert_eq!(finds_halt(copy_of_the_file_alone(home.path()).path()).await, Ok(true));
    }
}

#[tokio::test]
async fn what_is_left_of_a_store_is_refused_and_left_as_it_is() {
    let leftovers: [&[(&str, &str)]; 3] = [
        &[("bardo.db", "")],
        &[("bardo.db", ""), ("bardo.db-wal", "the last commits")],
        &[("bardo.db-wal", "the last commits")],
    ];
    for files in leftovers {
        let home = tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(home.path().join(name), text).unwrap());
        assert_has!(finds_halt(home.path()).await.unwrap_err(), "is empty or missing", "backup");
        assert!(!golem(home.path()).health().await.healthy);
        for (name, text) in files {
            assert_eq!(fs::read_to_string(home.path().join(name)).unwrap(), *text);
        }
    }
}

/// Release 1.0 could leave everything but the file's header in the log.
#[tokio::test]
async fn a_file_with_no_tables_is_refused() {
    let home = tempdir().unwrap();
    let options = SqliteConnectOptions::new().filename(home.path().join("bardo.db"));
    let options = options.create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
    SqliteConnection::connect_with(&options).await.unwrap().close().await.unwrap();
    assert!(fs::metadata(home.path().join("bardo.db")).unwrap().len() > 0);
    assert_has!(finds_halt(home.path()).await.unwrap_err(), "is empty or missing");
}

#[tokio::test]
async fn health_makes_a_store_only_for_a_golem_that_needs_one() {
    let home = tempdir().unwrap();
    let reader = ToolRegistry::builder().home(home.path()).profile("observatory").build().unwrap();
    assert!(reader.health().await.healthy && !reader.store().may_exist());
    assert!(golem(home.path()).health().await.healthy && reader.store().may_exist());
}

#[tokio::test]
async fn health_is_red_on_a_read_only_database() {
    let postgres = Postgres::start();
    let settings = Settings { database_url: Some(postgres.url().into()), ..Settings::default() };
    let golem = ToolRegistry::from_settings(settings).unwrap();
    assert!(golem.health().await.healthy);

    // As when the primary becomes a replica under connections that are open.
    let pool = golem.store().pool().await.unwrap();
    let mut connections = Vec::new();
    for _ in 0..pool.options().get_max_connections() {
        let mut connection = pool.acquire().await.unwrap();
        let read_only = sqlx::raw_sql("SET default_transaction_read_only = on");
        read_only.execute(&mut *connection).await.unwrap();
        connections.push(connection);
    }
    drop(connections);
    let error = golem.health().await.error.unwrap();
    assert_has!(error.outside_text().unwrap(), "read-only");
}
