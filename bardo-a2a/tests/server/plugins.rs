//! Exported plugins, in the real ElizaOS and GOAT. `.ci/plugins` covers OpenClaw.

use std::os::unix::fs::symlink;
use std::process::Command;

use bardo_tools::ToolRegistry;
use bardo_tools::export::{Framework, Listing, Plugin};
use bardo_tools_testkit::{devnet, interop};

use crate::process::{Process, patient};

/// Compiles only if the generated types take what is right and refuse what is wrong.
const TYPED_USE: &str = r#"
import { Bardo } from "./index.ts";

export async function use(bardo: Bardo): Promise<string[]> {
  const swap = { token_in: "WETH", token_out: "USDC", amount: "1" };
  // @ts-expect-error
  await bardo.call("uniswap_get_quote", { token_in: "WETH" });
  // @ts-expect-error
  await bardo.call("uniswap_get_quote", { ...swap, slippage_bps: "low" });
  const quote = await bardo.call("uniswap_get_quote", swap);
  const preview = await bardo.call("uniswap_execute_swap", { ...swap, slippage_bps: 10 });
  return [quote.amount_out.value, ...preview.balance_changes.map((change) => change.symbol)];
}
"#;

#[tokio::test(flavor = "multi_thread")]
async fn eliza_and_goat_quote_and_swap() {
    let (mut suites, plugins) = (interop::tsx(), tempfile::tempdir().unwrap());
    let packages = interop::folder().join("node_modules");
    symlink(&packages, plugins.path().join("node_modules")).unwrap();
    // Between them, these have the types of every tool.
    for (name, framework, profile) in [
        ("eliza", Framework::ELIZA, "development"),
        ("goat", Framework::GOAT, "trader"),
        ("reader", Framework::GOAT, "observatory"),
    ] {
        let registry = ToolRegistry::builder().profile(profile).build().unwrap();
        let folder = plugins.path().join(name);
        Plugin::new(framework, &registry, Listing::Flat).write(&folder).unwrap();
        if name != "reader" {
            std::fs::write(folder.join("src/use.ts"), TYPED_USE).unwrap();
        }
        interop::run(Command::new(packages.join(".bin/tsc")).current_dir(folder));
    }

    let devnet = devnet().await;
    let server = Process::start(&patient(&devnet), |command| command);
    server.introduce_to(&mut suites).env("PLUGINS", plugins.path());
    let files = ["client", "eliza", "goat"].map(|name| format!("plugins/{name}.test.ts"));
    // They share a wallet, whose balance they check.
    interop::run(suites.args(["--test", "--test-concurrency=1"]).args(files));
}
