//! Ten items for a tool's list parameter. They differ, since equal reads are sent only once.

use bardo_tools::prelude::*;
use bardo_tools::{Value, json};

use crate::crowd::Crowd;
use crate::scene::Scene;

const LONG: u8 = 10;

/// The names of the tool's parameters that take a list.
pub(crate) fn parameters(scene: &Scene<'_>) -> Vec<&'static str> {
    let all = scene.tool.input_schema()["properties"].as_object().into_iter().flatten();
    // A function's own arguments cannot be more or fewer.
    let lists = all.filter(|(name, schema)| schema["type"] == "array" && *name != "arguments");
    lists.map(|(name, _)| name.as_str()).collect()
}

/// For the tenfold devnet. `None` if nothing is known to put in this list.
pub(crate) async fn long(scene: &Scene<'_>, crowd: &Crowd, parameter: &str) -> Option<Vec<Value>> {
    let mut items = Vec::new();
    for (n, token) in (1..=LONG).zip(&crowd.unlisted) {
        let (address, example) = (Address::repeat_byte(0x70 + n), &scene.arguments[parameter]);
        items.push(match parameter {
            "v3_ids" | "v4_ids" => json!(n),
            "amounts" => json!(n.to_string()),
            "metadata_keys" => json!(format!("key{n}")),
            "tokens" => json!(token),
            "spenders" if n == 1 => json!(scene.devnet.contract("permit2")),
            "spenders" | "trusted_reviewers" => json!(address),
            "shocks" => json!({ "token": token, "change_percent": -30 }),
            "vaults" => {
                let (admin, vault) = (scene.devnet.admin(), scene.devnet.contract("usdc_vault"));
                let code: Bytes = admin.request("eth_getCode", (vault, "latest")).await.unwrap();
                admin.command("anvil_setCode", (address, code)).await.unwrap();
                json!(address)
            }
            _ => example.as_array()?.iter().cycle().nth(usize::from(n - 1))?.clone(),
        });
    }
    Some(items)
}
