//! Ports, and the tie between anvil's life and its parent's.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use bardo_tools_devnet::{Devnet, Error, Info, Options};

use crate::child::Child;
use crate::support::{eventually, port, start};

/// The id of the anvil behind a config file, whose unique folder is on its command line.
fn anvil_pid(config: &Path) -> Option<String> {
    let folder = config.parent().unwrap().to_str().unwrap();
    let table = Command::new("ps").args(["-Aww", "-o", "pid=", "-o", "args="]).output().unwrap();
    let table = String::from_utf8_lossy(&table.stdout);
    let anvil = table.lines().find(|line| line.contains(folder) && !line.contains("supervisor"));
    Some(anvil?.split_whitespace().next()?.to_owned())
}

#[tokio::test]
async fn dropping_the_devnet_stops_anvil_and_removes_its_files() {
    let devnet = start().await;
    let config = devnet.config_path().to_owned();
    assert!(anvil_pid(&config).is_some());

    drop(devnet);

    assert_eq!(anvil_pid(&config), None);
    assert!(!config.parent().unwrap().exists());
}

#[tokio::test]
async fn anvil_is_gone_after_its_parent_gets_sigkill() {
    let mut child = Child::spawn(&[]);
    let info: Info = serde_json::from_str(&child.read_after("ready: ").await).unwrap();
    assert!(anvil_pid(&info.config).is_some());

    child.kill().await;

    eventually("anvil stops", || anvil_pid(&info.config).is_none()).await;
    eventually("its files are removed", || !info.config.exists()).await;
}

#[test]
fn anvil_outlives_the_thread_and_runtime_that_started_it() {
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let devnet = std::thread::spawn(move || runtime().block_on(start())).join().unwrap();

    assert!(runtime().block_on(devnet.admin().block_number()).unwrap() > 0);
}

#[tokio::test]
async fn the_death_of_anvil_is_reported() {
    let devnet = start().await;
    let pid = anvil_pid(devnet.config_path()).unwrap();

    Command::new("sh").args(["-c", "kill -KILL $0", &pid]).status().unwrap();

    assert!(matches!(devnet.exited().await, Error::AnvilExited(_)));
    assert!(matches!(devnet.admin().mine(1).await, Err(Error::Transport(_))));
    assert!(devnet.config_path().exists());
}

#[tokio::test]
async fn a_chosen_port_is_refused_while_taken_and_used_once_free() {
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let chosen = holder.local_addr().unwrap().port();
    let options = Options { port: chosen, ..Options::default() };

    let error = Devnet::start(options.clone()).await.unwrap_err();
    assert!(matches!(error, Error::PortTaken(taken) if taken == chosen), "{error}");

    drop(holder);
    assert_eq!(port(Devnet::start(options).await.unwrap().rpc_url()), chosen);
}
