//! Geth's sockets, as Linux lists them.

use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use bardo_tools_devnet::Options;

use crate::on_geth;

#[tokio::test]
async fn geth_has_no_socket_but_on_loopback() {
    let devnet = on_geth(Options::default()).await;
    let process = process_in(devnet.config_path().parent().unwrap().to_str().unwrap());

    let files = fs::read_dir(process.join("fd")).unwrap().flatten();
    let open: Vec<_> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
    let mut addresses = Vec::new();
    for protocol in ["tcp", "tcp6", "udp", "udp6"] {
        // A system with no IPv6 has no table for it.
        let table = fs::read_to_string(process.join("net").join(protocol)).unwrap_or_default();
        for row in table.lines().skip(1) {
            let columns: Vec<_> = row.split_whitespace().collect();
            if open.contains(&format!("socket:[{}]", columns[9]).into()) {
                addresses.push(format!("{protocol} {}", columns[1]));
            }
        }
    }

    let loopback = format!("tcp {:08X}:", u32::from_ne_bytes(Ipv4Addr::LOCALHOST.octets()));
    assert!(!addresses.is_empty());
    assert!(addresses.iter().all(|address| address.starts_with(&loopback)), "{addresses:?}");
}

/// The `/proc` entry of the node that keeps its files in this folder.
fn process_in(folder: &str) -> PathBuf {
    let mut entries = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let is_node = |entry: &PathBuf| {
        let command = fs::read_to_string(entry.join("cmdline")).unwrap_or_default();
        command.contains(folder) && !command.contains("devnet-supervisor")
    };
    entries.find(is_node).unwrap()
}
