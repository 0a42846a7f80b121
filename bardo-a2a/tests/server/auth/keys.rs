//! The token and the API keys.

use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bardo_tools::keys::{Keys, Tier};
use bardo_tools::runtime::Store;
use bardo_tools::runtime::store::sqlx;
use bardo_tools_testkit::{Postgres, assert_has, devnet, until};
use futures_util::future::join_all;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::siwe::{Account, invitation, redeem};
use super::{NO_CHAINS, NO_RATES, TOKEN, keys_of};
use crate::client::{Client, result};
use crate::process::{Process, command};

#[tokio::test]
async fn the_first_key_is_shown_once_and_outlives_its_server() {
    let first = Process::start(NO_CHAINS, |command| command);
    let second = Process::start(NO_CHAINS, |command| command.env("BARDO_HOME", first.home()));
    assert!(!second.greeting.contains("bardo_write_"));
    assert_eq!(second.client.holding(&first.client.key).knock().await.0, 200);

    let random_part = first.client.key.strip_prefix("bardo_write_").unwrap();
    for file in std::fs::read_dir(first.home()).unwrap() {
        let content = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&content).contains(random_part));
    }
}

#[tokio::test]
async fn a_bad_setting_stops_the_start_and_makes_no_key() {
    const CHAIN: &str = "[chains.base]\nrpc = ['http://127.0.0.1:1']\n[server.auth.siwe]\n";
    let grant = format!("{CHAIN}grants = {{ 0x{} = 'feedback' }}", "1".repeat(40));
    let cases = [
        ("[server]\ncard_key = 'no.pem'", "Cannot read"),
        ("[server.auth]\ntoken = ' '", "printable ASCII"),
        ("[server.auth.siwe]", "`chain` is missing"),
        (&format!("{CHAIN}secret = 'short'"), "32 or more"),
        (&grant, "BARDO_SIWE_SECRET"),
        (&grant.replace("feedback", "admin"), "read, feedback, write"),
        ("[server.auth.oauth]\nissuer = 'http://issuer.example'", "https://"),
    ];
    for (config, fix) in cases {
        let home = tempfile::tempdir().unwrap();
        let mut server = command(home.path(), &format!("{NO_CHAINS}{config}"));
        let output = server.stdout(Stdio::null()).output().unwrap();
        assert_has!(String::from_utf8_lossy(&output.stderr), "CONFIG_", fix);
        let keys = Keys::new(Arc::new(Store::new(None, Some(home.path())).unwrap()));
        assert_eq!(keys.list().await.unwrap(), []);
    }
}

#[tokio::test]
async fn a_key_is_rotated_and_revoked_without_a_restart_and_keeps_its_tasks_meanwhile() {
    let server = Process::start(NO_CHAINS, |command| command.env("BARDO_AUTH_TOKEN", TOKEN));
    let (owner, keys) = (&server.client, keys_of(&server));
    for wrong in ["the-owners-toke", "THE-OWNERS-TOKEN", "bardo_write_", "a.b.c"] {
        assert_eq!(owner.holding(wrong).knock().await.0, 401);
    }

    let first = owner.holding_key(&keys.create("desk", Tier::Read).await.unwrap());
    let task = json!({ "id": first.call("data_get_chains", json!({})).await["id"] });
    let promoted = first.key.replace("_read_", "_write_");
    assert_eq!(owner.holding(&promoted).knock().await.0, 401);

    let rotate = async |seconds| {
        owner.holding_key(&keys.rotate("Desk ", Duration::from_secs(seconds)).await.unwrap())
    };
    let (second, third) = (rotate(3_600).await, rotate(3_600).await);
    for holder in [&third, &second, &first] {
        result(&holder.ok("GetTask", task.clone()).await);
    }
    let fourth = rotate(1).await;
    for holder in [&first, &second, &third] {
        holder.until_status(401).await;
    }
    result(&fourth.ok("GetTask", task.clone()).await);

    let fifth = rotate(3_600).await;
    keys.revoke("desk").await.unwrap();
    let successor = owner.holding_key(&keys.create("desk", Tier::Read).await.unwrap());
    assert_eq!(successor.code("GetTask", task).await, -32_001);
    assert_eq!((fourth.knock().await.0, fifth.knock().await.0), (401, 401));
}

#[tokio::test(flavor = "multi_thread")]
async fn replicas_share_keys_nonces_and_sessions_and_spare_their_database() {
    let (devnet, mut postgres) = (devnet().await, Postgres::start());
    let config = format!(
        "{}\n[server]\nurl = 'http://localhost:3000'\n{NO_RATES}[server.auth.siwe]",
        devnet.config_toml(devnet.rpc_url())
    );
    let url = postgres.url();
    let start = async || {
        let mut replica = Process::start(&config, |command| {
            command.env("BARDO_DATABASE_URL", &url).env("BARDO_AUTH_TOKEN", TOKEN)
        });
        // It greets with the URL that the replicas share, and logs its own address.
        let logged =
            |line: &str| line.parse::<Value>().ok()?["address"].as_str().map(str::to_owned);
        let address = until(async || replica.log().lines().find_map(logged)).await;
        replica.client.url = format!("http://{address}");
        replica
    };
    let replicas = [start().await, start().await];
    let [a, b] = [&replicas[0].client, &replicas[1].client];
    let store = Arc::new(Store::new(Some(url.into()), None).unwrap());
    let (keys, pool) = (Keys::new(Arc::clone(&store)), store.pool().await.unwrap());

    let signed = Account::random().sign_in(&invitation(a).await);
    let replies = join_all([a, b, a, b, a, b].map(|replica| redeem(replica, &signed))).await;
    let tokens: Vec<_> = replies.iter().filter_map(|(_, r)| r["access_token"].as_str()).collect();
    assert_eq!(tokens.len(), 1, "{replies:?}");
    let revoked = keys.create("gone", Tier::Write).await.unwrap();
    keys.create("desk", Tier::Read).await.unwrap();
    let key = keys.rotate("desk", Duration::from_hours(1)).await.unwrap();
    for replica in [a, b] {
        for credential in [tokens[0], key.secret.expose_secret(), revoked.secret.expose_secret()] {
            assert_eq!(replica.holding(credential).knock().await.0, 200);
        }
    }
    keys.revoke("gone").await.unwrap();
    a.holding_key(&revoked).until_status(401).await;
    b.holding_key(&revoked).until_status(401).await;

    // While the table is locked, every query of it waits where the test can count it.
    let mut lock = pool.begin().await.unwrap();
    sqlx::query("LOCK api_key_hashes").execute(&mut *lock).await.unwrap();
    let began_at = Instant::now();
    let strangers: Vec<_> = (0..15).map(|n| b.holding(&format!("bardo_read_{n}"))).collect();
    let counting = async {
        let waiting = "SELECT COUNT(*) FROM pg_locks WHERE NOT granted";
        let count = async || sqlx::query_scalar(waiting).fetch_one(pool).await.unwrap();
        let queries: i64 = until(async || Some(count().await).filter(|count| *count > 0)).await;
        assert!(Duration::from_millis(200 * (queries.unsigned_abs() - 1)) <= began_at.elapsed());
        lock.rollback().await.unwrap();
    };
    let (replies, ()) = tokio::join!(join_all(strangers.iter().map(Client::knock)), counting);
    assert!(replies.iter().all(|(status, _)| *status == 401));

    postgres.stop();
    a.holding_key(&key).until_status(503).await;
    assert!(!a.holding_key(&key).knock().await.1.contains("outside_text"));
    result(&a.call("data_get_chains", json!({})).await);
    postgres.resume();
    a.holding_key(&key).until_status(200).await;
}
