//! Prints a subscription's updates as they come.

use bardo_tools::{Code, Result, Subscription, Value};
use futures_util::StreamExt;

use crate::console::Console;
use crate::render;

/// Goes on until the process is interrupted, or until nothing reads its output.
pub(super) async fn print(mut subscription: Subscription<Value>, console: Console) -> Result<()> {
    let (chain, block) = (subscription.chain_name(), subscription.block());
    console.note(&format!("Following {chain} after block {block}. Press Ctrl-C to stop."));
    while let Some(update) = subscription.next().await {
        let line = serde_json::to_value(&update)
            .map_err(|error| Code::INTERNAL.error(format!("An update is not JSON: {error}.")))?;
        let text = match console.is_for_people() {
            true => format!("\n{}", render::outline(&line)),
            false => line.to_string(),
        };
        if !console.offer(&text)? {
            break;
        }
    }
    Ok(())
}
