//! Remembers the wallet's writes. The pipeline calls this within the transaction that settles one.

use bardo_tools::plan::Tally;
use bardo_tools_runtime::author::Author;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::store::sqlx::AnyConnection;

use crate::{Entry, EntryId, Figure, Figures, Kind, Outcome, shelves};

/// With the gas and the fee, these fit an entry's limit.
const MAX_TOKENS: usize = 30;

/// A write whose outcome is known.
#[derive(Debug)]
pub struct Settled<'a> {
    /// Its id.
    pub action_id: &'a str,
    /// When it was previewed.
    pub created_at: u64,
    /// Who made it.
    pub caller: &'a str,
    /// The tool that planned it.
    pub tool: &'a str,
    /// The plan.
    pub plan: &'a Plan,
    /// What its preview showed.
    pub expected: &'a Tally,
    /// What its transactions did.
    pub actual: &'a Tally,
    /// Why it stopped short, if it did.
    pub error: Option<Error>,
}

/// Records a write as an execution, in place of any earlier record of it.
pub async fn record_write(connection: &mut AnyConnection, write: Settled<'_>) -> Result<()> {
    let Settled { action_id, created_at, caller, tool, plan, expected, actual, error } = write;
    forget_write(connection, action_id, created_at).await?;
    let author = Author { id: Untrusted::name(caller).to_string(), guest: false };
    let summary = Untrusted::sentence(&plan.summary).to_string();
    let entry = Entry {
        id: EntryId::of_action(action_id, created_at),
        created_at,
        name: Some(action_id.to_owned()),
        tool: Some(tool.to_owned()),
        outcome: Some(if error.is_some() { Outcome::Failure } else { Outcome::Success }),
        error_code: error.map(|error| error.code().to_owned()),
        expected: figures(expected, plan.wallet),
        // Amounts that the receipts did not confirm are no evidence.
        actual: if actual.verified { figures(actual, plan.wallet) } else { Figures::new() },
        ..Entry::new(Kind::Execution, format!("{summary} (chain {})", plan.chain_id), &author)
    };
    shelves::insert(connection, &[entry]).await
}

/// Drops the record of a write whose block was rolled back.
pub async fn forget_write(
    connection: &mut AnyConnection,
    action_id: &str,
    created_at: u64,
) -> Result<()> {
    let id = EntryId::of_action(action_id, created_at);
    match shelves::with_ids(connection, &[id]).await?.pop() {
        Some(entry) => shelves::remove(connection, &entry).await,
        None => Ok(()),
    }
}

fn figures(tally: &Tally, wallet: Address) -> Figures {
    let own = tally.balance_changes.iter().filter(|change| *change.account == wallet);
    let tokens = own.take(MAX_TOKENS).map(|c| (c.symbol.to_lowercase(), c.amount.value.clone()));
    let costs = [("fee", tally.fee.value.clone()), ("gas_used", tally.gas_used.to_string())];
    (tokens.chain(costs.map(|(name, value)| (name.to_owned(), value))))
        .filter_map(|(name, value)| Some((name, Figure::parse(&value).ok()?)))
        .collect()
}
