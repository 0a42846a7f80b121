//! Turns episodes that repeat into lessons, and lets go of what has faded.

use bardo_tools_runtime::author::Author;
use bardo_tools_runtime::clock;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::store::sqlx;

use super::insights::{FIRST_CONFIDENCE, IN_VIEW, UPVOTE};
use crate::clusters::{Cluster, cluster};
use crate::entry::{DAY, invalid};
use crate::shelves::{self, Grimoire};
use crate::{Entry, EntryId, Kind};

/// One call holds the store's write lock, so it does a bounded amount.
const EPISODES_PER_CALL: u32 = 1000;
const FADED: f64 = 0.1;

/// What a consolidation changed.
#[output]
#[derive(Default)]
pub struct Consolidated {
    /// Insights drawn from episodes that repeat.
    pub formed: Vec<Entry>,
    /// Earlier insights that new episodes bear out.
    pub reinforced: Vec<Entry>,
    /// Insights whose confidence fell below 0.1. An upvote brings one back.
    pub retired: Vec<EntryId>,
    /// How many old episodes were deleted. At 1,000, call again for more.
    pub forgotten: usize,
}

/// Tidy memory: draw insights from the latest 1,000 episodes where they repeat, and retire insights
/// that have faded. It deletes nothing unless asked.
#[tool(
    category = Memory,
    write = local,
    feedback,
    timeout = 120,
    keywords = ["cluster", "decay", "clean up", "merge", "prune", "compact", "summarise", "reflect", "notes"],
    example = {},
)]
pub async fn memory_consolidate(
    ctx: &ToolContext,
    /// How many alike episodes make an insight; at least 2.
    #[default(3)]
    min_episodes: u32,
    /// Delete for good the episodes that are older than this many days; at least 1.
    forget_after_days: Option<u32>,
) -> Result<Consolidated> {
    if min_episodes < 2 || forget_after_days == Some(0) {
        return Err(invalid("`min_episodes` is at least 2, and `forget_after_days` at least 1."));
    }
    let (author, now) = (Author::of(ctx), clock::now());
    let mut grimoire = Grimoire::lock(ctx).await?;
    let mut report = Consolidated::default();

    let mut insights = own(&mut grimoire, &author, Kind::Insight, u64::MAX, IN_VIEW).await?;
    let mut episodes =
        own(&mut grimoire, &author, Kind::Episode, u64::MAX, EPISODES_PER_CALL).await?;
    insights.retain(|insight| !insight.retired);
    episodes.retain(|episode| episode.insight.is_none());

    for Cluster { leader, episodes, .. } in cluster(insights, episodes) {
        let is_new = leader.kind == Kind::Episode;
        if episodes.len() >= if is_new { min_episodes as usize } else { 1 } {
            let insight = absorb(&mut grimoire, &author, leader, episodes).await?;
            if is_new { &mut report.formed } else { &mut report.reinforced }.push(insight);
        } else if !is_new && leader.strength(now) < FADED {
            grimoire.save(Entry { retired: true, ..leader.clone() }, Some(&leader)).await?;
            report.retired.push(leader.id);
        }
    }

    if let Some(days) = forget_after_days {
        let before = now.saturating_sub(u64::from(days) * DAY);
        for episode in own(&mut grimoire, &author, Kind::Episode, before, EPISODES_PER_CALL).await?
        {
            shelves::remove(grimoire.connection(), &episode).await?;
            report.forgotten += 1;
        }
    }
    grimoire.commit().await.map(|()| report)
}

/// The Golem's newest entries of a kind from before a time, or one guest's.
async fn own(
    grimoire: &mut Grimoire,
    author: &Author,
    kind: Kind,
    before: u64,
    limit: u32,
) -> Result<Vec<Entry>> {
    let list = sqlx::query_scalar(
        "SELECT record FROM memories WHERE shelf = $1 AND id < $2 AND ($3 = '' OR author = $3) \
         ORDER BY id DESC LIMIT $4",
    )
    .bind(shelves::shelf(kind, author.guest))
    .bind(EntryId::first_at(before).0)
    .bind(if author.guest { author.id.as_str() } else { "" })
    .bind(i64::from(limit));
    shelves::parse(list.fetch_all(grimoire.connection()).await)
}

/// Counts the episodes towards the leader, or towards a new insight in its words.
async fn absorb(
    grimoire: &mut Grimoire,
    author: &Author,
    leader: Entry,
    episodes: Vec<Entry>,
) -> Result<Entry> {
    let earlier = (leader.kind == Kind::Insight).then(|| leader.clone());
    let mut insight = if earlier.is_some() {
        let mut insight = leader;
        insight.reweigh(UPVOTE);
        insight
    } else {
        let Entry { text, tags, tool, outcome, error_code, .. } = leader;
        let confidence = Some(FIRST_CONFIDENCE);
        Entry {
            confidence,
            tags,
            tool,
            outcome,
            error_code,
            ..Entry::new(Kind::Insight, text, author)
        }
    };
    let count = u32::try_from(episodes.len()).unwrap_or(u32::MAX);
    insight.support = Some(insight.support.unwrap_or(0).saturating_add(count));
    for episode in episodes {
        grimoire
            .save(Entry { insight: Some(insight.id), ..episode.clone() }, Some(&episode))
            .await?;
    }
    grimoire.save(insight, earlier.as_ref()).await
}
