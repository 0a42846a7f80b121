//! Error codes, which programs match on.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !path.ends_with("tests"));
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}

/// Two declarations could disagree on whether it is retryable, or be renamed apart.
#[test]
fn each_is_declared_once() {
    let (root, mut seen) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), HashMap::new());
    let crates = ["bardo-a2a", "bardo-tools", "catalog", "golem-tools"];
    for path in crates.iter().flat_map(|name| sources(&root.join(name))) {
        let text = fs::read_to_string(&path).unwrap();
        let product = text.lines().take_while(|line| *line != "mod tests {");
        for line in product.filter(|line| !line.trim_start().starts_with("//")) {
            let mut makers =
                ["Code::new(\"", "Code::retryable(\"", "Self::new(\"", "Self::retryable(\""].iter();
            let Some((_, rest)) = makers.find_map(|maker| line.split_once(maker)) else { continue };
            let code = rest.split('"').next().unwrap().to_owned();
            if let Some(first) = seen.insert(code.clone(), path.clone()) {
                panic!("{code} is in {first:?} and in {path:?}. Move it to core/src/codes.rs.");
            }
        }
    }
    assert!(seen.len() > 200, "{}", seen.len());
}
