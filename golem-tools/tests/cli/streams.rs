//! `call` of a streaming tool.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use bardo_tools::Value;
use bardo_tools_testkit::{Reaped, assert_has, devnet};

use crate::owner::Owner;

#[tokio::test(flavor = "multi_thread")]
async fn it_prints_a_line_for_each_event_until_its_reader_goes() {
    let devnet = devnet().await;
    let owner = Owner::on(&devnet);
    let mut command = owner.command(&["call", "stream_price_feed", "--token", "weth", "--json"]);
    let mut child = Reaped(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(child.0.stdout.take().unwrap()).lines();
    let mut next = || lines.next().unwrap().unwrap().parse::<Value>().unwrap();
    assert_eq!(next()["data"]["token"]["symbol"], "WETH");

    devnet.admin().set_feed_prices(&[("WETH", 1234.5)]).await.unwrap();
    let update = next();
    assert_eq!((&update["type"], &update["data"]["usd"]), (&"event".into(), &"1234.5".into()));

    drop(lines);
    devnet.admin().set_feed_prices(&[("WETH", 999.0)]).await.unwrap();
    assert!(child.0.wait().unwrap().success());

    let error = owner.error(&["call", "stream_price_feed", "--token", "WETHH"]);
    assert_has!(error, "VALIDATION_UNKNOWN_TOKEN");
}
