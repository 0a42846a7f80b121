//! Matches free text to a read tool, without a model, from what the tools' definitions say.
//!
//! A wrong answer is worse than a question. So a tool runs only if it accounts for every word and
//! every value in the text, has all that it requires, and fits better than any other tool.

mod arguments;
mod words;

use std::cmp::Reverse;
use std::collections::HashMap;

use bardo_tools::text::{echo, is_name};
use bardo_tools::{Caller, ToolDef, ToolRegistry, Write};
use serde::Serialize;
use serde_json::{Map, Value};

use self::arguments::Arguments;
use self::words::{Kind, Lexicon, Word, terms};

/// The most text that is read, over all turns.
const MAX_BYTES: usize = 1000;
const MAX_WORDS: usize = 64;
const MAX_CANDIDATES: usize = 5;
// What a word is worth, by where a definition has it.
const IN_NAME: i32 = 3;
const IN_KEYWORDS: i32 = 2;
const ELSEWHERE: i32 = 1;

/// What a conversation comes to.
#[derive(Debug)]
pub(super) enum Verdict {
    Sure(Candidate),
    /// Why not, and what it might mean.
    Unsure(String, Vec<Candidate>),
}

/// A call that the text may mean.
#[derive(Debug, Serialize)]
pub(super) struct Candidate {
    pub(super) tool: &'static str,
    description: &'static str,
    pub(super) arguments: Map<String, Value>,
    missing: Vec<&'static str>,
}

pub(super) struct Matcher {
    lexicon: Lexicon,
    entries: Vec<Entry>,
}

struct Entry {
    tool: &'static ToolDef,
    weights: HashMap<String, i32>,
    /// The terms of its name after the family's. One that the text lacks counts against it.
    subject: Vec<String>,
}

/// How one tool reads the text.
struct Reading {
    candidate: Candidate,
    reads: bool,
    /// The worth of the best word that it knows.
    best_word: i32,
    score: i32,
    /// The words that it cannot account for.
    unread: Vec<usize>,
    knows_every_term: bool,
}

impl Reading {
    /// Whether the text's values speak for this tool. That it needs none is no sign that it is meant.
    fn fits_the_values(&self) -> bool {
        let Candidate { arguments, missing, .. } = &self.candidate;
        self.unread.is_empty() && missing.is_empty() && arguments.keys().any(|name| name != "chain")
    }
}

impl Matcher {
    pub(super) fn new(registry: &ToolRegistry) -> Self {
        let entries = registry.tools().map(Entry::new).collect();
        Self { lexicon: Lexicon::new(registry.chains()), entries }
    }

    /// Reads the last turn as a whole request, and failing that as an answer to a question.
    pub(super) fn read(&self, caller: &Caller, earlier: &[&str], last: &str) -> Verdict {
        let turns = || earlier.iter().chain([&last]);
        if turns().map(|turn| turn.len()).sum::<usize>() > MAX_BYTES
            || turns().map(|turn| self.lexicon.read(turn).len()).sum::<usize>() > MAX_WORDS
        {
            let why = format!("A task's text may have {MAX_WORDS} words and {MAX_BYTES} bytes.");
            return Verdict::Unsure(why, Vec::new());
        }
        let last = self.words(last);
        let alone = self.decide(caller, &last, 0);
        if earlier.is_empty() || matches!(alone, Verdict::Sure(_)) {
            return alone;
        }
        let mut words: Vec<_> = earlier.iter().flat_map(|turn| self.words(turn)).collect();
        if last.iter().any(|word| word.kind == Kind::Chain) {
            words.retain(|word| word.kind != Kind::Chain);
        }
        let asked_about = words.len();
        words.extend(last);
        self.decide(caller, &words, asked_about)
    }

    fn words<'a>(&self, sentence: &'a str) -> Vec<Word<'a>> {
        let mut words = self.lexicon.read(sentence);
        // "On" and a strange word is a misspelt chain, for which the tool's error has the remedy.
        for at in 1..words.len() {
            let is_strange =
                |term| !self.entries.iter().any(|entry| entry.weights.contains_key(term));
            if words[at - 1].is_any(&["on"]) && words[at].term().is_some_and(is_strange) {
                words[at].kind = Kind::Chain;
            }
        }
        words
    }

    fn decide(&self, caller: &Caller, words: &[Word<'_>], asked_about: usize) -> Verdict {
        let entry_named =
            |word: &Word<'_>| self.entries.iter().find(|e| is_name(word.text, e.tool.name));
        let named = words.iter().rev().filter(|word| word.term().is_some()).find_map(entry_named);
        let mut readings: Vec<_> = match named {
            Some(entry) => {
                // Naming the tool settles what the caller has been asked about.
                let mut reading = entry.read(words);
                reading.unread.retain(|&at| at >= asked_about && entry_named(&words[at]).is_none());
                vec![reading]
            }
            None => (self.entries.iter())
                .filter(|entry| {
                    entry.tool.write != Write::No || caller.may_call(entry.tool).is_ok()
                })
                .filter(|entry| words.iter().any(|word| entry.weight(word).is_some()))
                .map(|entry| entry.read(words))
                .collect(),
        };
        let rank = |r: &Reading| (r.knows_every_term, r.score, r.fits_the_values());
        readings.sort_by_key(|reading| Reverse(rank(reading)));
        let why = match &readings[..] {
            [] => "No tool matches that.".to_owned(),
            [best, ..] if !best.reads => {
                format!("Text reaches only read tools, and `{}` is not one.", best.candidate.tool)
            }
            [best, ..] if !best.unread.is_empty() => {
                let unread: Vec<_> =
                    best.unread.iter().take(5).map(|&at| echo(words[at].text)).collect();
                format!("`{}` cannot place {}.", best.candidate.tool, unread.join(", "))
            }
            [Reading { candidate, .. }, ..] if !candidate.missing.is_empty() => {
                format!("`{}` needs: {}.", candidate.tool, candidate.missing.join(", "))
            }
            [best, second, ..] if rank(best) == rank(second) => "Several tools fit.".to_owned(),
            [best, ..] if named.is_none() && best.best_word < IN_KEYWORDS => {
                "No tool is a close match.".to_owned()
            }
            _ => return Verdict::Sure(readings.swap_remove(0).candidate),
        };
        let reads = readings.into_iter().filter(|reading| reading.reads);
        Verdict::Unsure(why, reads.take(MAX_CANDIDATES).map(|reading| reading.candidate).collect())
    }
}

impl Entry {
    fn new(tool: &'static ToolDef) -> Self {
        let params = tool.params.iter().flat_map(|param| {
            let default = param.default();
            let default = default.as_ref().and_then(Value::as_str).unwrap_or_default();
            terms(param.name).chain(terms(default)).collect::<Vec<_>>()
        });
        let keywords = tool.keywords.iter().flat_map(|keyword| terms(keyword));
        // A later entry replaces an earlier one.
        let weights = (terms(tool.summary()).chain(params).map(|term| (term, ELSEWHERE)))
            .chain(keywords.map(|term| (term, IN_KEYWORDS)))
            .chain(terms(tool.name).map(|term| (term, IN_NAME)));
        Self { tool, weights: weights.collect(), subject: terms(tool.name).skip(1).collect() }
    }

    fn weight(&self, word: &Word<'_>) -> Option<i32> {
        self.weights.get(word.term()?).copied()
    }

    fn read(&self, words: &[Word<'_>]) -> Reading {
        let arguments = Arguments::read(self.tool, words);
        let weight = |word| self.weight(word);
        let is_read = |at: usize| {
            arguments.used[at] || words[at].kind == Kind::Filler || weight(&words[at]).is_some()
        };
        let unread: Vec<_> = (0..words.len()).filter(|&at| !is_read(at)).collect();
        let is_mentioned = |term: &str| {
            words
                .iter()
                .any(|w| w.term() == Some(term) || (w.kind == Kind::Token && term == "token"))
        };
        let weights = || words.iter().filter_map(weight);

        let unasked: i32 = self.subject.iter().map(|term| i32::from(!is_mentioned(term))).sum();
        Reading {
            reads: self.tool.write == Write::No,
            best_word: weights().max().unwrap_or(0),
            score: weights().sum::<i32>() - unasked,
            knows_every_term: unread.iter().all(|&at| words[at].term().is_none()),
            unread,
            candidate: Candidate {
                tool: self.tool.name,
                description: self.tool.summary(),
                missing: arguments.missing().collect(),
                arguments: arguments.values,
            },
        }
    }
}

#[cfg(test)]
mod tests;
