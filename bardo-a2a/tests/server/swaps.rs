//! Quote, simulate and swap over A2A.

use bardo_tools_testkit::{SWAP_CASES, devnet};

use crate::client::result;
use crate::process::Process;

#[tokio::test]
async fn every_kind_of_route_gives_what_was_quoted_previewed_and_simulated() {
    let devnet = devnet().await;
    for case in SWAP_CASES {
        let server = Process::start(&case.config(&devnet), |command| command);
        let client = &server.client;
        case.run(&devnet, async |tool, arguments| {
            result(&client.call(tool, arguments).await).clone()
        })
        .await;
    }
}
