//! The agents' files. Those that were downloaded are kept in the store, so that short-lived
//! processes add up to a whole index.

use std::collections::HashMap;
use std::future::ready;
use std::time::{Duration, Instant};

use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::store::{failed, sqlx, to_json};
use bardo_tools_runtime::{Store, clock};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};

use super::listing::{Agents, Target};
use super::ranking::Ranking;
use crate::registration::File;
use crate::web::ipfs_path;
use crate::{Registration, Web};

/// One call starts at most this many downloads, so many at once, and none after this long.
const DOWNLOADS: usize = 256;
const AT_ONCE: usize = 32;
const STARTING_TIME: Duration = Duration::from_secs(3);
/// A file is read again after as long as it has stayed the same, within these seconds.
const SHORTEST_WAIT: u64 = 60;
const LONGEST_WAIT: u64 = 86_400;

/// What came of reading one URI.
#[derive(Serialize, Deserialize)]
struct Reading {
    digest: B256,
    file: Option<File>,
    same_since: u64,
    due_at: u64,
    /// Since when its host has not answered, while `file` is the last that it gave.
    failing_since: Option<u64>,
}

impl Reading {
    /// A host that fails for under a day keeps its agent in the index.
    fn after(old: Option<&Self>, digest: B256, outcome: Result<File>, now: u64) -> Self {
        let failing_since = old.and_then(|old| old.failing_since).unwrap_or(now);
        let (file, failing_since) = match (outcome, old.and_then(|old| old.file.as_ref())) {
            (Err(error), Some(last)) if error.retryable() && now < failing_since + LONGEST_WAIT => {
                (Some(last.clone()), Some(failing_since))
            }
            (outcome, _) => (outcome.ok(), None),
        };
        let same_since = old.filter(|old| old.file == file).map_or(now, |old| old.same_since);
        let wait = now.saturating_sub(failing_since.unwrap_or(same_since));
        let due_at = now + wait.clamp(SHORTEST_WAIT, LONGEST_WAIT);
        Self { digest, file, same_since, due_at, failing_since }
    }
}

#[derive(Default)]
pub(super) struct Files {
    readings: HashMap<u64, Reading>,
    /// What the store had at the first call, for agents that the logs have yet to reach.
    stored: Option<HashMap<u64, Reading>>,
    pub(super) ranking: Ranking,
}

impl Files {
    pub(super) fn registration(&self, id: u64) -> Option<&Registration> {
        Some(&self.readings.get(&id)?.file.as_ref()?.registration)
    }

    /// How many were read, and how many could not be.
    pub(super) fn counts(&self) -> (usize, usize) {
        let read = self.readings.values().filter(|reading| reading.file.is_some()).count();
        (read, self.readings.len() - read)
    }

    /// Drops what `agents` no longer point at, and reads new files, then stale ones, newest first.
    pub(super) async fn refresh(
        &mut self,
        ctx: &ToolContext,
        chain_id: u64,
        agents: &Agents,
        downloads: bool,
    ) -> Result<()> {
        let (web, store) = (ctx.service::<Web>()?, ctx.service::<Store>()?);
        if self.stored.is_none() {
            self.stored = Some(load(store, chain_id).await.unwrap_or_else(warn));
        }
        let due = self.match_up(agents);
        if !downloads {
            return Ok(());
        }

        let start = Instant::now();
        let download = move |(id, digest, url): (u64, B256, String)| async move {
            (id, digest, ipfs_path(&url).is_some(), File::read(web, &url).await)
        };
        let due = futures_util::stream::iter(due);
        let due = due.take_while(move |_| ready(start.elapsed() < STARTING_TIME));
        let downloads: Vec<_> = due.map(download).buffer_unordered(AT_ONCE).collect().await;

        let (now, mut rows) = (clock::now(), Vec::new());
        for (id, digest, is_immutable, outcome) in downloads {
            let mut reading = Reading::after(self.readings.get(&id), digest, outcome, now);
            if is_immutable && reading.file.is_some() {
                reading.due_at = u64::MAX;
            }
            rows.push((id, to_json(&reading)?));
            self.set(id, reading);
        }
        save(store, chain_id, rows).await.unwrap_or_else(warn);
        Ok(())
    }

    /// Takes in all that needs no download, and says what to download.
    fn match_up(&mut self, agents: &Agents) -> Vec<(u64, B256, String)> {
        let ranking = &mut self.ranking;
        self.readings.retain(|id, reading| {
            let is_current = agents.get(id).is_some_and(|now| now.digest == reading.digest);
            if !is_current {
                ranking.set(*id, None);
            }
            is_current
        });

        let (now, mut due) = (clock::now(), Vec::new());
        for (&id, pointer) in agents.iter().rev() {
            let digest = pointer.digest;
            match &pointer.target {
                Target::Embedded(_) if self.readings.contains_key(&id) => {}
                Target::Embedded(file) => {
                    let file = file.as_deref().cloned();
                    self.set(
                        id,
                        Reading {
                            digest,
                            file,
                            same_since: now,
                            due_at: u64::MAX,
                            failing_since: None,
                        },
                    );
                }
                Target::Url(url) => {
                    let stored = self.stored.as_mut().and_then(|stored| stored.remove(&id));
                    if let Some(reading) = stored.filter(|stored| stored.digest == digest) {
                        self.set(id, reading);
                    }
                    let due_at = self.readings.get(&id).map_or(0, |reading| reading.due_at);
                    due.extend((due_at <= now).then_some((due_at, id, digest, url)));
                }
            }
        }
        due.sort_by_key(|(due_at, ..)| *due_at);
        let first = due.into_iter().take(DOWNLOADS);
        first.map(|(_, id, digest, url)| (id, digest, url.clone())).collect()
    }

    fn set(&mut self, id: u64, reading: Reading) {
        self.ranking.set(id, reading.file.as_ref().map(|file| &*file.words));
        self.readings.insert(id, reading);
    }
}

/// The hosts have all of it too, so a search goes on without the store.
fn warn<T: Default>(error: Error) -> T {
    tracing::warn!(%error, "the store of agents' files failed");
    T::default()
}

async fn load(store: &Store, chain_id: u64) -> Result<HashMap<u64, Reading>> {
    if !store.may_exist() {
        return Ok(HashMap::new());
    }
    let select = sqlx::query_as("SELECT agent_id, record FROM agent_files WHERE chain_id = $1");
    let select = select.bind(chain_id.cast_signed()).fetch_all(store.pool().await?);
    let rows: Vec<(i64, String)> = select.await.map_err(failed)?;
    let parse = |(id, record): (i64, String)| {
        Some((id.cast_unsigned(), serde_json::from_str(&record).ok()?))
    };
    Ok(rows.into_iter().filter_map(parse).collect())
}

async fn save(store: &Store, chain_id: u64, mut rows: Vec<(u64, String)>) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    // Replicas that lock rows in one order cannot deadlock.
    rows.sort_unstable();
    let mut tx = store.pool().await?.begin().await.map_err(failed)?;
    for (id, record) in rows {
        let upsert = sqlx::query(
            "INSERT INTO agent_files (chain_id, agent_id, record) VALUES ($1, $2, $3) \
             ON CONFLICT (chain_id, agent_id) DO UPDATE SET record = excluded.record",
        );
        let upsert = upsert.bind(chain_id.cast_signed()).bind(id.cast_signed()).bind(record);
        upsert.execute(&mut *tx).await.map_err(failed)?;
    }
    tx.commit().await.map_err(failed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_outlives_its_hosts_failure_by_a_day() {
        let file = File::of(&serde_json::json!({ "name": "Oracle" }));
        let after = |old, outcome, now| Reading::after(old, B256::ZERO, outcome, now);
        let down = || Err(Code::retryable("DATA_DOWN").error("It is down."));
        let good = after(None, Ok(file.clone()), 0);
        let failing = after(Some(&good), down(), 1_000);
        assert!(failing.file == Some(file.clone()) && failing.due_at == 1_000 + SHORTEST_WAIT);
        assert!(after(Some(&failing), down(), 999 + LONGEST_WAIT).file.is_some());
        assert!(after(Some(&failing), down(), 1_000 + LONGEST_WAIT).file.is_none());
        assert_eq!(after(Some(&failing), Ok(file), 2_000).failing_since, None);
        assert!(after(Some(&good), Err(crate::web::MALFORMED.error("No.")), 1).file.is_none());
    }
}
