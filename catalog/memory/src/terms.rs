//! Cuts text into the stems that are indexed and searched.

use std::sync::LazyLock;

use bm25::{DefaultTokenizer, Language, Tokenizer};

use crate::Entry;

/// Long enough for a transaction's hash.
const MAX_TERM_BYTES: usize = 66;

#[derive(Default)]
pub(crate) struct Stems;

impl Tokenizer for Stems {
    fn tokenize(&self, text: &str) -> Vec<String> {
        static ENGLISH: LazyLock<DefaultTokenizer> =
            LazyLock::new(|| DefaultTokenizer::new(Language::English));
        // The words of a tool's name or an error's code count one by one.
        let mut stems = ENGLISH.tokenize(&text.replace('_', " "));
        stems.retain(|stem| stem.len() <= MAX_TERM_BYTES);
        stems
    }
}

/// Each stem once, sorted.
pub(crate) fn distinct(text: &str) -> Vec<String> {
    let mut stems = Stems.tokenize(text);
    stems.sort_unstable();
    stems.dedup();
    stems
}

impl Entry {
    /// All that a search can find it by.
    pub(crate) fn searchable(&self) -> String {
        let labels = [&self.name, &self.tool, &self.error_code].into_iter().flatten();
        let words = labels.chain(&self.tags).chain([&self.text]).map(String::as_str);
        words.chain(self.outcome.map(|outcome| outcome.name())).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn terms(&self) -> Vec<String> {
        if self.retired { Vec::new() } else { distinct(&self.searchable()) }
    }
}
