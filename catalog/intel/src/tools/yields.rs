//! Where a token earns most, among the protocols that are linked.

use std::time::Duration;

use bardo_tools_runtime::history::Limit;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::yields::{Offer, YIELD_SOURCES, YieldSource};

const TOO_SLOW: Code = Code::retryable("DATA_SOURCE_TOO_SLOW");
/// Well within the tool's own time, so that a slow source hides no other.
const SOURCE_TIME: Duration = Duration::from_secs(90);

/// Compare what a token can earn in every linked protocol, such as lending markets, staking, vaults
/// and fixed rates, highest APY first. Each offer says how its figure was reached and which tool
/// enters it. A higher yield usually pays for a higher risk, which this does not weigh.
#[tool(
    category = Intelligence,
    write = false,
    public,
    timeout = 120,
    keywords = ["best apy", "apr", "interest", "earn", "where to deposit", "savings rate", "idle funds"],
    example = { "token": "USDC" }
)]
pub async fn intel_compare_yields(
    ctx: &ToolContext,
    /// The token: symbol or address. The native coin counts as the wrapped one.
    token: TokenRef,
    /// The most offers to give.
    #[default(20)]
    limit: Limit,
    chain: Option<ChainRef>,
) -> Result<Yields> {
    let (view, limit) = (&ctx.view(chain).await?, limit.get()?);
    let token = view.spec().as_erc20(&view.token(&token).await?).clone();
    let mut linked: Vec<&YieldSource> = YIELD_SOURCES.iter().collect();
    linked.sort_by_key(|source| source.protocol);
    let asked: Vec<_> = linked
        .iter()
        .map(|source| tokio::time::timeout(SOURCE_TIME, (source.offers)(ctx, view, &token)))
        .collect();

    let (mut offers, mut sources) = (Vec::new(), Vec::new());
    for (&YieldSource { protocol, .. }, answer) in linked.into_iter().zip(join_all(asked).await) {
        let answer = answer.unwrap_or_else(|_| Err(TOO_SLOW.error("It took too long. Ask again.")));
        let error = answer.as_ref().err().cloned();
        let found = answer.unwrap_or_default();
        sources.push(Source { protocol, offers: found.len(), error });
        offers.extend(found);
    }
    offers.sort_by(|a, b| b.apy_percent.cmp(&a.apy_percent));
    offers.truncate(limit);
    Ok(Yields { token, offers, sources, chain: view.chain_name(), block: view.block().number })
}

/// What a token can earn.
#[output]
pub struct Yields {
    /// The token.
    pub token: Token,
    /// The offers, highest APY first.
    pub offers: Vec<Offer>,
    /// Every protocol that was asked.
    pub sources: Vec<Source>,
    /// The chain that was read.
    pub chain: String,
    /// The block that was read.
    pub block: u64,
}

/// What one protocol answered.
#[output]
pub struct Source {
    /// The protocol.
    pub protocol: &'static str,
    /// How many offers it has, shown or not.
    pub offers: usize,
    /// Why its offers are missing from the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}
