//! Finds the tools that suit a request, with BM25 and no model.

mod words;

use std::collections::{HashMap, HashSet};
use std::fmt;

use bm25::{Embedder, EmbedderBuilder, Scorer};

use self::words::{Reader, Request, Terms};

const PHRASINGS: &str = include_str!("phrasings.txt");

// How many times a word counts, by where a definition has it.
const IN_NAME: usize = 3;
const IN_KEYWORDS: usize = 2;
/// BM25's `k1`, high enough that those repeats tell.
const SATURATION: f32 = 3.0;
/// BM25's `b`. A long description is thorough, not off the point.
const LENGTH_PENALTY: f32 = 0.4;
/// What a word from the thesaurus is worth beside one that was said. That doubles as more of the
/// request's words point to it, up to so many.
const MEANT: f32 = 0.5;
const MOST_POINTERS: usize = 4;

/// What a tool can be found by.
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) keywords: &'a [&'a str],
    pub(crate) description: &'a str,
}

pub(crate) struct Index {
    embedder: Embedder<u64, Terms>,
    scorer: Scorer<usize, u64>,
    size: usize,
    reader: Reader,
}

impl Index {
    pub(crate) fn new<'a>(
        subjects: &[Subject<'a>],
        chains: impl Iterator<Item = &'a str>,
        symbols: impl Iterator<Item = &'a str>,
    ) -> Self {
        let phrasings = phrasings();
        let text =
            |subject: &Subject<'_>| subject.text() + phrasings.get(subject.name).unwrap_or(&"");
        let texts: Vec<_> = subjects.iter().map(text).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        // Fitting to the corpus would cut it all into terms twice. A word makes about a term and a half.
        let words: usize = texts.iter().map(|text| text.split_whitespace().count()).sum();
        let embedder = EmbedderBuilder::with_avgdl(1.5 * words as f32 / texts.len() as f32);
        let embedder: Embedder<u64, Terms> = embedder.k1(SATURATION).b(LENGTH_PENALTY).build();
        let mut scorer = Scorer::new();
        for (place, text) in texts.iter().enumerate() {
            scorer.upsert(&place, embedder.embed(text));
        }
        Self { embedder, scorer, size: texts.len(), reader: Reader::new(&texts, chains, symbols) }
    }

    /// The places of the subjects that match, the best first.
    pub(crate) fn rank(&self, request: &str) -> Vec<usize> {
        let Request { said, meant } = self.reader.read(request);
        let weight = |pointers: usize| MEANT * (pointers.min(MOST_POINTERS) as f32).sqrt();
        let meant = meant.into_iter().map(|(words, count)| {
            (
                words.replace(
                    ',', "
",
                ),
                weight(count),
            )
        });
        let mut scores = vec![0.0; self.size];
        for (text, weight) in meant.chain([(said, 1.0)]) {
            let (mut terms, mut seen) = (self.embedder.embed(&text), HashSet::new());
            terms.0.retain(|term| seen.insert(term.index));
            self.scorer.matches(&terms).iter().for_each(|hit| scores[hit.id] += weight * hit.score);
        }
        let mut places: Vec<_> = (0..scores.len()).filter(|place| scores[*place] > 0.0).collect();
        places.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        places
    }
}

impl Subject<'_> {
    /// A line for each phrase, so that no pair of words spans two.
    fn text(&self) -> String {
        let name = format!("{}\n", self.name).repeat(IN_NAME);
        let keywords = format!("{}\n", self.keywords.join("\n")).repeat(IN_KEYWORDS);
        // The other tools that a description points to are not what this one is about.
        let prose = self.description.split('`').step_by(2).collect::<Vec<_>>().join("\n");
        name + &keywords + &prose + "\n"
    }
}

/// The sample requests of each tool that has any, a line each.
fn phrasings() -> HashMap<&'static str, &'static str> {
    PHRASINGS.split("\n# ").skip(1).filter_map(|section| section.split_once('\n')).collect()
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").finish_non_exhaustive()
    }
}

#[cfg(all(test, feature = "full"))]
mod tests {
    #[test]
    fn every_phrasing_is_of_a_tool_that_exists() {
        for name in super::phrasings().keys() {
            crate::catalog::linked_tool(name).expect("a tool of that name");
        }
    }
}
