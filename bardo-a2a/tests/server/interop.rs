//! The suites in `tests/interop`: the official clients against the real program, and the rest.

use std::process::Command;

use bardo_tools_testkit::{devnet, interop};

use crate::process::Process;
use crate::push::Receiver;

async fn against_a_server(client: &mut Command) {
    let (devnet, receiver, key) =
        (devnet().await, Receiver::start().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(
        &key,
        rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap().serialize_pem(),
    )
    .unwrap();
    let config = format!(
        "{}\n{}card_key = {:?}",
        devnet.config_toml(devnet.rpc_url()),
        receiver.trusted(),
        key.path()
    );
    let server = Process::start(&config, |command| command);
    client.env("A2A_URL", &server.client.url).env("A2A_KEY", &server.client.key);
    interop::run(client.env("A2A_WEBHOOK", format!("{}/200", receiver.origin)));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_javascript_clients() {
    against_a_server(interop::tsx().args(["--test", "a2a/v1.test.ts", "a2a/v0.3.test.ts"])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_python_client() {
    against_a_server(interop::python().args(["a2a/client_test.py"])).await;
}

#[test]
fn the_address_book() {
    interop::run(interop::tsx().args(["--test", "test/address-book.test.ts"]));
}
