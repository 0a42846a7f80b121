//! Where the store is, what a command leaves of it, and `backup`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use bardo_tools::runtime::Store;
use bardo_tools::runtime::store::sqlx;
use bardo_tools::{Value, json};
use bardo_tools_testkit::{assert_has, isolated};

use crate::owner::{Owner, Ran};

fn halt_of(owner: &Owner) -> Value {
    owner.json(&["limits"])["halt"]["reason"].take()
}

#[test]
fn an_unexpanded_home_is_the_same_store_and_a_relative_one_is_refused() {
    let (owner, user) = (Owner::new(), tempfile::tempdir().unwrap());
    let run = |home: &str, words: &[&str]| {
        let mut command = owner.command(&[words, &["--json"]].concat());
        Ran::of(command.env("HOME", user.path()).env("BARDO_HOME", home)).stdout
    };
    assert_has!(run("", &["halt", "at the default"]), user.path().join(".bardo").display());
    for home in ["~/.bardo", "$HOME/.bardo", "${HOME}/.bardo"] {
        assert_has!(run(home, &["limits"]), "at the default");
    }
    for home in [".bardo", "${USER_HOME}/.bardo"] {
        assert_has!(run(home, &["halt"]), "CONFIG_", "BARDO_HOME");
    }
    assert_has!(run("", &["backup", "~/copy.db"]), user.path().join("copy.db").display());
    assert_eq!(fs::read_dir(owner.home()).unwrap().count(), 1, "only golem.toml is here");
}

#[test]
fn processes_that_create_a_store_at_once_share_it_and_leave_it_in_one_file() {
    let owner = Owner::new();
    let start = |number| {
        let mut command = owner.command(&["keys", "create", &format!("key-{number}")]);
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for child in Vec::from_iter((0..8).map(start)) {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    owner.json(&["halt", "moving"]);

    let heir = Owner::new();
    fs::copy(owner.home().join("bardo.db"), heir.home().join("bardo.db")).unwrap();
    assert_eq!(heir.json(&["keys", "list"]).as_array().unwrap().len(), 8);
    assert_eq!(halt_of(&heir), "moving");
}

#[test]
fn a_backup_is_private_replaces_nothing_and_restores_as_it_says() {
    let owner = Owner::new();
    assert_has!(owner.error(&["backup", "it's.db"]), "no store");
    owner.json(&["halt", "before the backup"]);
    let restore = owner.json(&["backup", "it's.db"])["restore"].take();
    let file = owner.home().join("it's.db");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has!(owner.text(&["backup", "second.db"]), "To restore it", "cp ");

    owner.json(&["resume"]);
    assert_has!(owner.error(&["backup", "it's.db"]), "exists");
    owner.write("bardo.db", "");
    for command in [&["limits"][..], &["resume"], &["backup", "empty.db"]] {
        assert_has!(owner.error(command), "is empty or missing");
    }
    assert!(Command::new("sh").args(["-c", restore.as_str().unwrap()]).status().unwrap().success());
    assert_eq!(halt_of(&owner), "before the backup");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_during_writes_holds_whole_transactions() {
    let (owner, is_done) = (Owner::new(), AtomicBool::new(false));
    let store = Store::new(None, Some(owner.home())).unwrap();
    let pool = store.pool().await.unwrap();
    let write = async || {
        let both = "BEGIN; UPDATE counters SET value = value + 1 WHERE name = 'memory'; \
                    INSERT INTO server_secrets SELECT value, hex(randomblob(500)) FROM counters \
                    WHERE name = 'memory'; COMMIT";
        sqlx::raw_sql(both).execute(pool).await.unwrap();
    };
    write().await;
    let writing = async {
        while !is_done.load(Ordering::Relaxed) {
            write().await;
        }
    };
    let copy = tempfile::tempdir().unwrap();
    let mut backup = tokio::process::Command::from(owner.command(&["backup"]));
    let backing_up = async {
        let output = backup.arg(copy.path().join("bardo.db")).output().await.unwrap();
        is_done.store(true, Ordering::Relaxed);
        assert!(output.status.success(), "{output:?}");
    };
    tokio::join!(writing, backing_up);

    let copy = Store::new(None, Some(copy.path())).unwrap();
    let counts = sqlx::query_as(
        "SELECT value, (SELECT COUNT(*) FROM server_secrets) FROM counters WHERE name = 'memory'",
    );
    let (counter, rows): (i64, i64) = counts.fetch_one(copy.pool().await.unwrap()).await.unwrap();
    assert!(counter > 0 && counter == rows, "{counter} and {rows}");
}

#[test]
fn a_backup_of_postgres_names_its_own_tool_and_not_its_password() {
    let owner = Owner::with_config("database_url = 'postgres://golem:a-secret@127.0.0.1:1/golem'");
    let error = owner.error(&["backup", "copy.db"]);
    assert!(error.contains("pg_dump") && !error.contains("a-secret"), "{error}");
}

/// A limit on the size of files stands in for a full disk: old space can be written, and new not.
#[test]
fn health_is_down_when_no_file_can_grow() {
    let owner = Owner::new();
    owner.json(&["halt"]);
    assert_eq!(owner.verdict(&["health"]).1["healthy"], true);

    let mut shell = isolated("sh", owner.home());
    let limited = r#"trap '' XFSZ; ulimit -f 1000; "$0" resume >&2 && exec "$0" health --json"#;
    let ran = Ran::of(shell.args(["-c", limited, env!("CARGO_BIN_EXE_golem-tools")]));
    let report: Value = ran.stdout.parse().unwrap_or_else(|_| panic!("{ran:?}"));
    assert_eq!((ran.code, &report["status"]), (Some(2), &json!("down")));
    assert_has!(report["error"], "EXECUTION_STORE_UNAVAILABLE", "too large");
}
