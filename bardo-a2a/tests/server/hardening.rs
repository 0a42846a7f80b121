//! Credentials, limits, TLS, health and metrics.

use std::fs;
use std::sync::Arc;

use bardo_tools_testkit::{Proxy, Verdict, assert_has, devnet, until};
use reqwest::{Certificate, Method, RequestBuilder};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::client::{Client, answer, call, envelope, result};
use crate::fixture::{Fixture, KEY};

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

/// Repeats a request until it is refused for its rate, and returns the refusal's message.
async fn flood(request: RequestBuilder) -> String {
    for _ in 0..5000 {
        let response = request.try_clone().unwrap().send().await.unwrap();
        if response.status() == 429 {
            assert!(response.headers().contains_key("retry-after"));
            return response.text().await.unwrap();
        }
    }
    panic!("there is no limit")
}

/// Sends bytes, and reads until the server hangs up.
async fn exchange(server: &Fixture, bytes: &str) -> String {
    let mut stream = TcpStream::connect(server.address()).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.ok();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.ok();
    reply
}

fn head(extra: &str) -> String {
    format!(
        "POST /a2a HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n{extra}\r\n\r\n"
    )
}

#[tokio::test]
async fn the_endpoint_and_the_metrics_need_the_key() {
    let server = Fixture::start("").await;
    for (method, path) in
        [(Method::POST, "/a2a"), (Method::POST, "/a2a/"), (Method::GET, "/metrics")]
    {
        let response = server.request(method.clone(), path).send().await.unwrap();
        assert_eq!(response.status(), 401);
        assert_has!(response.headers()["www-authenticate"].to_str().unwrap(), "Bearer");
        assert_eq!(status(server.request(method, path).bearer_auth("wrong")).await, 401);
    }
    server.call("test_echo", json!({ "value": 1 })).await;
    let request =
        server.request(Method::GET, "/metrics").header("Authorization", format!("bearer  {KEY} "));
    let page = request.send().await.unwrap().text().await.unwrap();
    assert_has!(page, r#"bardo_tool_calls_total{tool="test_echo",outcome="ok"} 1"#);
}

#[tokio::test]
async fn other_sites_pages_are_kept_out() {
    let server = Fixture::start("[server]\nallowed_hosts = ['Tools.Example']").await;
    let cases = [
        ("Host", "rebound.example", 403),
        ("Host", "localhost.rebound.example:3000", 403),
        ("Host", "tools.example:443", 200),
        ("Host", "LOCALHOST:3000", 200),
        ("Host", "[::1]", 200),
        ("Origin", "https://other.example", 403),
        ("Origin", "null", 403),
        ("Origin", &server.url, 200),
    ];
    for (name, value, expected) in cases {
        assert_eq!(status(server.post().header(name, value)).await, expected, "{value}");
        assert_eq!(
            status(server.request(Method::GET, "/catalog.json").header(name, value)).await,
            expected
        );
    }
}

#[tokio::test]
async fn rates_hold_for_a_caller_and_for_an_address() {
    let server =
        Fixture::start("[server]\nbehind_proxy = true\nlimits = { rate = 1, anonymous_rate = 1 }")
            .await;
    let from = |request: RequestBuilder, last: &str| {
        request.header("X-Forwarded-For", format!("192.0.2.9, {last}"))
    };
    let card = || server.request(Method::GET, "/.well-known/agent.json");
    assert_has!(flood(from(card(), "192.0.2.1")).await, "requests from this address");
    assert_eq!(status(from(card(), "192.0.2.2")).await, 200);

    let guess = || from(server.request(Method::POST, "/a2a").bearer_auth("guess"), "192.0.2.3");
    let guessers = (0..8).map(|_| flood(guess()));
    assert_has!(futures_util::future::join_all(guessers).await[0], "wrong credentials");
    assert_eq!(status(from(server.post(), "192.0.2.1")).await, 200);
    assert_has!(flood(server.post()).await, "CAP_RATE_LIMITED", "this credential");
}

#[tokio::test]
async fn large_and_slow_requests_are_cut_off() {
    let server =
        Fixture::start("[server.limits]\nbody_bytes = 1000\nclient_timeout_seconds = 2").await;
    let chunked = format!(
        "{}7d0\r\n{}\r\n0\r\n\r\n",
        head("Transfer-Encoding: chunked\r\nConnection: close"),
        " ".repeat(2000)
    );
    let (declared, unfinished) = (head("Content-Length: 1001"), head("Content-Length: 10") + "{");
    let (declared, chunked, unfinished, half_a_head, silent) = tokio::join!(
        exchange(&server, &declared),
        exchange(&server, &chunked),
        exchange(&server, &unfinished),
        exchange(&server, "POST /a2a HTTP/1.1\r\n"),
        exchange(&server, ""),
    );
    assert_has!(declared, "413", "at most 1000 bytes");
    assert_has!(chunked, "413");
    assert_has!(unfinished, "408", "VALIDATION_BODY_TOO_SLOW");
    assert_eq!((&*half_a_head, &*silent), ("", ""));
}

#[tokio::test]
async fn a_client_that_stops_reading_loses_its_connection() {
    let server = Fixture::start(
        "[server.limits]\nconnections = 1\nclient_timeout_seconds = 2\nanonymous_rate = 0",
    )
    .await;
    let mut hoarder = TcpStream::connect(server.address()).await.unwrap();
    let requests = "GET /catalog.json HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1000);
    hoarder.write_all(requests.as_bytes()).await.unwrap();
    until(async || server.post().send().await.ok()).await;
}

#[tokio::test]
async fn connections_past_the_limit_are_dropped_until_one_ends() {
    let server =
        Fixture::start("[server.limits]\nconnections = 1\nclient_timeout_seconds = 600").await;
    let holder = TcpStream::connect(server.address()).await.unwrap();
    assert!(server.post().send().await.is_err());
    drop(holder);
    until(async || server.post().send().await.ok()).await;
}

#[tokio::test]
async fn tls_is_served_from_files_beside_the_settings() {
    let (home, issued) = (
        tempfile::tempdir().unwrap(),
        rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap(),
    );
    fs::write(home.path().join("cert.pem"), issued.cert.pem()).unwrap();
    fs::write(home.path().join("key.pem"), issued.signing_key.serialize_pem()).unwrap();
    let server =
        Fixture::start_in(Arc::new(home), "[server.tls]\ncert = 'cert.pem'\nkey = 'key.pem'").await;
    assert!(server.post().send().await.is_err());

    let root = Certificate::from_der(issued.cert.der()).unwrap();
    let https = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build().unwrap();
    let (_, card) =
        answer(https.get(format!("https://{}/.well-known/agent.json", server.address()))).await;
    let request =
        envelope("SendMessage", json!({ "message": call("test_echo", json!({ "value": 1 })) }));
    let (_, response) =
        answer(https.post(card["url"].as_str().unwrap()).bearer_auth(KEY).json(&request)).await;
    assert_eq!(result(&response["result"]["task"]), 1);
}

#[tokio::test]
async fn health_follows_the_chain_is_cached_and_tells_strangers_little() {
    let devnet = devnet().await;
    let proxy = Proxy::start(devnet.rpc_url()).await;
    let config = devnet.config_toml(&format!("{}/secret-path", proxy.url()));
    let server = Fixture::start(&config.replace("public_endpoints = false", "")).await;
    let health = |client: &Client| client.request(Method::GET, "/health");

    let answers = futures_util::future::join_all((0..20).map(|_| answer(health(&server)))).await;
    assert!(answers.iter().all(|answer| *answer == (200, json!({ "healthy": true }))));
    assert!(proxy.requests().len() < 20);

    proxy.rule(|_| Verdict::Status(500));
    until(async || {
        (answer(health(&server)).await == (503, json!({ "healthy": false }))).then_some(())
    })
    .await;
    let (status, details) = answer(health(&server).bearer_auth(KEY)).await;
    assert_eq!((status, &details["chains"][0]["name"]), (503, &json!("devnet")));
    assert!(!details.to_string().contains("secret-path"));
}
