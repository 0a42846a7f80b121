//! Brings a request and a definition to the same terms.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use bm25::{DefaultTokenizer, Tokenizer};

/// Lines of `what people say, and its like = what the catalog calls it`.
const THESAURUS: &str = include_str!("thesaurus.txt");
/// Shorter words are too near one another to be mended.
const SHORTEST_MENDED: usize = 4;

/// Stems, and pairs of neighbouring stems. A pair keeps the small words that say nothing alone, so
/// that "get out" and "how much" count.
#[derive(Default)]
pub(super) struct Terms;

impl Tokenizer for Terms {
    fn tokenize(&self, text: &str) -> Vec<String> {
        static TELLING: LazyLock<DefaultTokenizer> = LazyLock::new(DefaultTokenizer::default);
        let mut terms = Vec::new();
        for line in text.lines() {
            let line = split(line).collect::<Vec<_>>().join(" ");
            terms.extend(TELLING.tokenize(&line));
            terms.extend(stems(&line).windows(2).map(|pair| pair.join(" ")));
        }
        terms
    }
}

fn stems(text: &str) -> Vec<String> {
    static ALL: LazyLock<DefaultTokenizer> =
        LazyLock::new(|| DefaultTokenizer::builder().stopwords(false).build());
    ALL.tokenize(text)
}

/// The words of a text, in lower case and without apostrophes.
pub(super) fn split(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"'’".contains(c));
    words.map(|word| word.to_lowercase().replace(['\'', '’'], "")).filter(|word| !word.is_empty())
}

/// The word for the kind of each known chain and token.
pub(super) struct Values(HashMap<String, &'static str>);

impl Values {
    pub(super) fn new<'a>(
        chains: impl Iterator<Item = &'a str>,
        symbols: impl Iterator<Item = &'a str>,
    ) -> Self {
        let kinds =
            symbols.map(|symbol| (symbol, "token")).chain(chains.map(|name| (name, "chain")));
        Self(kinds.map(|(name, kind)| (name.to_lowercase(), kind)).collect())
    }
}

/// A request with its values and slips replaced, and then a line for each word of the catalog's that
/// the thesaurus adds.
pub(super) fn plain(request: &str, vocabulary: &HashSet<String>, values: &Values) -> String {
    static MEANINGS: LazyLock<Vec<(Vec<String>, &str)>> = LazyLock::new(|| {
        let entries = THESAURUS.lines().filter_map(|line| line.split_once('='));
        let phrases =
            entries.flat_map(|(said, meant)| said.split(',').map(move |one| (one, meant)));
        phrases.map(|(phrase, meant)| (stems(phrase), meant)).collect()
    });
    static SLANG: LazyLock<HashSet<String>> = LazyLock::new(|| split(THESAURUS).collect());

    let is_known = |word: &String| vocabulary.contains(word) || SLANG.contains(word);
    let words = split(request).filter_map(|word| match values.0.get(&word) {
        _ if word.starts_with("0x") => Some("address".to_owned()),
        _ if is_known(&word) => Some(word),
        Some(kind) => Some((*kind).to_owned()),
        None if word.starts_with(|c: char| c.is_ascii_digit()) => None,
        None => Some(mended(word, vocabulary)),
    });
    let request = words.collect::<Vec<_>>().join(" ");

    let said = stems(&request);
    let meant =
        MEANINGS.iter().filter(|(phrase, _)| said.windows(phrase.len()).any(|w| w == phrase));
    let mut added: Vec<_> = meant.flat_map(|(_, meant)| meant.split(',')).map(str::trim).collect();
    added.sort_unstable();
    added.dedup();
    format!("{request}\n{}", added.join("\n"))
}

/// The word, and beside it the known word that is one slip away, if there is one.
fn mended(word: String, vocabulary: &HashSet<String>) -> String {
    let is_slip = |known: &&String| {
        known.len().abs_diff(word.len()) <= 1
            && known.chars().next() == word.chars().next()
            && strsim::osa_distance(known, &word) == 1
            && stems(known) != stems(&word)
    };
    match vocabulary.iter().filter(|_| word.len() >= SHORTEST_MENDED).filter(is_slip).min() {
        Some(known) => format!("{word} {known}"),
        None => word,
    }
}
