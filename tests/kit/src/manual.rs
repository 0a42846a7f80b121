//! The examples in `README.md` and `docs/*.md`.

use std::fs;
use std::path::{Path, PathBuf};

/// A piece of a page.
#[derive(Debug)]
pub struct Example {
    /// The page's path in the repository.
    pub page: PathBuf,
    /// What it says.
    pub text: String,
}

/// Every fenced block in this language, in the order of its page.
pub fn blocks(language: &str) -> Vec<Example> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs")).expect("the repository has docs");
    let docs = docs.flatten().map(|entry| Path::new("docs").join(entry.file_name()));
    let mut pages: Vec<_> = docs.filter(|page| page.extension() == Some("md".as_ref())).collect();
    pages.sort();
    pages.insert(0, "README.md".into());

    let mut found = Vec::new();
    for page in pages {
        let text = fs::read_to_string(root.join(&page)).expect("a page is text");
        for fenced in text.split("```").skip(1).step_by(2) {
            let (tags, text) = fenced.split_once('\n').expect("a fence ends its line");
            if tags.split(',').next() == Some(language) {
                found.push(Example { page: page.clone(), text: text.to_owned() });
            }
        }
    }
    assert!(!found.is_empty(), "the manual has no {language} block");
    found
}

/// What follows `program` in each command of a `sh` block that starts it, by name or through Cargo.
pub fn commands(program: &str) -> Vec<Example> {
    let starts = [format!("{program} "), format!("cargo run -p {program} -- ")];
    let mut found = Vec::new();
    for Example { page, text } in blocks("sh") {
        let mut command = String::new();
        for line in text.replace("\\\n", "").lines() {
            command += line.split_once(" # ").map_or(line, |(code, _comment)| code).trim();
            let in_quotes = command.matches('\'').count() % 2 == 1;
            if !in_quotes {
                let words = starts.iter().find_map(|start| command.strip_prefix(start));
                found.extend(words.map(|words| Example { page: page.clone(), text: words.into() }));
                command.clear();
            }
        }
    }
    assert!(!found.is_empty(), "the manual never starts {program}");
    found
}
