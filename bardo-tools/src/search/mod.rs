//! Finds the tools that suit a request, with BM25 and no model.

mod words;

use std::collections::HashSet;
use std::fmt;

use bm25::{Embedder, EmbedderBuilder, Scorer};

use self::words::Terms;

// How many times a word counts, by where a definition has it.
const IN_NAME: usize = 3;
const IN_KEYWORDS: usize = 2;
/// Long descriptions are thorough, not off the point, so length counts for less than is usual.
const LENGTH_PENALTY: f32 = 0.4;

/// What a tool can be found by.
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) keywords: &'a [&'a str],
    pub(crate) description: &'a str,
}

pub(crate) struct Index {
    embedder: Embedder<u64, Terms>,
    scorer: Scorer<usize, u64>,
    /// Every word of every subject, for mending slips of the keyboard.
    vocabulary: HashSet<String>,
    /// The names of chains and tokens, each of which is read as the word for its kind.
    values: words::Values,
}

impl Index {
    pub(crate) fn new<'a>(
        subjects: impl Iterator<Item = Subject<'a>>,
        chains: impl Iterator<Item = &'a str>,
        symbols: impl Iterator<Item = &'a str>,
    ) -> Self {
        let texts: Vec<_> = subjects.map(|subject| subject.text()).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        let embedder = EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Terms, &texts);
        let (embedder, mut scorer) = (embedder.b(LENGTH_PENALTY).build(), Scorer::new());
        for (place, text) in texts.iter().enumerate() {
            scorer.upsert(&place, embedder.embed(text));
        }
        let vocabulary = texts.iter().flat_map(|text| words::split(text)).collect();
        Self { embedder, scorer, vocabulary, values: words::Values::new(chains, symbols) }
    }

    /// The places of the subjects that match, the best first.
    pub(crate) fn rank(&self, request: &str) -> impl Iterator<Item = usize> + use<> {
        let request = words::plain(request, &self.vocabulary, &self.values);
        let mut matches = self.scorer.matches(&self.embedder.embed(&request));
        matches.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.id.cmp(&b.id)));
        matches.into_iter().map(|found| found.id)
    }
}

impl Subject<'_> {
    /// A line for each phrase, so that no pair of words spans two.
    fn text(&self) -> String {
        let name = format!("{}\n", self.name).repeat(IN_NAME);
        let keywords = format!("{}\n", self.keywords.join("\n")).repeat(IN_KEYWORDS);
        // The other tools that a description points to are not what this one is about.
        let prose = self.description.split('`').step_by(2).collect::<Vec<_>>().join("\n");
        name + &keywords + &prose
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").finish_non_exhaustive()
    }
}
