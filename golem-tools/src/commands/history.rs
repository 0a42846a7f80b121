//! `history`.

use bardo_tools::{Result, Value, json};
use clap::Args;

use crate::render;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct History {
    /// How many to list, up to 200
    #[arg(long, default_value_t = 20)]
    limit: u32,
    /// Where the previous page ended
    #[arg(long, value_name = "POSITION")]
    before: Option<u64>,
}

impl History {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let page = json!({ "limit": self.limit, "before": self.before });
        let history = session.report("wallet_get_history", page).await?;
        session.console.result(&history, || table(&history))
    }
}

fn table(history: &Value) -> String {
    let rows: Vec<_> = (history["actions"].as_array().into_iter().flatten())
        .map(|action| {
            let [id, status, caller, chain, summary] =
                ["action_id", "status", "caller", "chain_id", "summary"]
                    .map(|field| render::outline(&action[field]));
            let time = render::date(action["created_at"].as_u64().unwrap_or_default());
            [time, id, status, caller, chain, summary]
        })
        .collect();
    if rows.is_empty() {
        return "No write has been committed.".into();
    }
    let more = history["next_before"].as_u64();
    let more = more.map(|position| format!("\nOlder: golem-tools history --before {position}"));
    render::table(["time", "action", "status", "caller", "chain", "summary"], rows)
        + &more.unwrap_or_default()
}
