//! The top-level modules of a crate form layers: none imports another that leads back to it.
//!
//! Cargo forbids such circles between crates, but rustc allows them between modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const SOURCES: [&str; 3] = ["bardo-a2a/src", "bardo-tools/src", "bardo-tools/pipeline/src"];

/// The other modules that each top-level module names, each with a file that does so.
type Imports = BTreeMap<String, BTreeMap<String, PathBuf>>;

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let in_crate = |source| {
        let circles = circles(&imports(&workspace.join(source)));
        circles.into_iter().map(move |import| format!("{source}/{import}"))
    };
    let found: Vec<_> = SOURCES.into_iter().flat_map(in_crate).collect();
    assert!(found.is_empty(), "these imports are part of a circle:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_however_its_paths_are_written() {
    let source = tempfile::tempdir().unwrap();
    fs::create_dir(source.path().join("c")).unwrap();
    for (file, text) in [
        ("lib.rs", "pub use crate::a::{Other, Thing};"),
        ("a.rs", "use crate::{base::Base, b::{self, B}};"),
        ("b.rs", "mod inner { fn f() { super::super::c::f() } }"),
        ("c/mod.rs", "use super::base;"),
        ("c/deep.rs", "pub(crate) fn f(_: crate::Thing) {}"),
        ("base.rs", "/// [`crate::a`]\nmod tests { use super::a; const B: &str = \"crate::b\"; }"),
    ] {
        fs::write(source.path().join(file), text).unwrap();
    }
    let found = circles(&imports(source.path()));
    assert_eq!(found, ["a.rs names `b`", "b.rs names `c`", "c/deep.rs names `a`"]);
}

/// The imports from which a chain of imports leads back.
fn circles(imports: &Imports) -> Vec<String> {
    let leads = |from: &str, to: &str| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![from]);
        while let Some(module) = open.pop() {
            open.extend(imports[module].keys().map(String::as_str).filter(|it| seen.insert(*it)));
        }
        seen.contains(to)
    };
    let all = imports.iter().flat_map(|(user, used)| used.iter().map(move |used| (user, used)));
    all.filter(|(user, (used, _))| leads(used, user))
        .map(|(_, (used, file))| format!("{} names `{used}`", file.display()))
        .collect()
}

fn imports(source: &Path) -> Imports {
    let mut files = rust_files(source, Path::new(""));
    files.retain(|file| file != Path::new("lib.rs") && file != Path::new("main.rs"));
    let mut imports: Imports =
        files.iter().map(|file| (module_path(file).remove(0), BTreeMap::new())).collect();
    let owners = owners(lex(&source.join("lib.rs")), imports.keys().cloned().collect());
    for file in files {
        let path = module_path(&file);
        let names = root_names(lex(&source.join(&file)), path.len());
        let used = names.iter().filter_map(|name| owners.get(name)).filter(|it| **it != path[0]);
        let of_module = imports.get_mut(&path[0]).unwrap();
        of_module.extend(used.map(|module| (module.clone(), file.clone())));
    }
    imports
}

/// The module behind each name at the crate's root: the module itself, or what `lib.rs` re-exports.
fn owners(root: TokenStream, modules: BTreeSet<String>) -> BTreeMap<String, String> {
    let mut owners = BTreeMap::new();
    for item in root.into_iter().collect::<Vec<_>>().split(|token| is(token, ";")) {
        let path = item.iter().skip_while(|token| !is(token, "use")).map(TokenTree::to_string);
        let text = path.collect::<Vec<_>>().join(" ");
        let mut words = (text.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .filter(|word| !matches!(*word, "" | "use" | "crate" | "self"));
        if let Some(module) = words.next().filter(|first| modules.contains(*first)) {
            owners.extend(words.map(|name| (name.to_owned(), module.to_owned())));
        }
    }
    owners.extend(modules.into_iter().map(|module| (module.clone(), module)));
    owners
}

/// What code that is `depth` modules deep names at the crate's root, by `crate::` or by `super::`.
fn root_names(code: TokenStream, depth: usize) -> Vec<String> {
    let tokens: Vec<_> = code.into_iter().filter(|token| !is(token, ":")).collect();
    let (mut names, mut levels_up) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        if is(token, "crate") || is(token, "super") {
            levels_up = if is(token, "crate") { depth } else { levels_up + 1 };
            continue;
        }
        match (token, std::mem::take(&mut levels_up) == depth) {
            (TokenTree::Ident(name), true) => names.push(name.to_string()),
            (TokenTree::Group(list), true) if list.delimiter() == Delimiter::Brace => {
                let list: Vec<_> = list.stream().into_iter().collect();
                let firsts = list.split(|token| is(token, ",")).filter_map(<[_]>::first);
                names.extend(firsts.map(TokenTree::to_string));
            }
            (TokenTree::Group(inner), _) => {
                let is_module = at >= 2 && is(&tokens[at - 2], "mod");
                names.extend(root_names(inner.stream(), depth + usize::from(is_module)));
            }
            _ => {}
        }
    }
    names
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        TokenTree::Group(_) | TokenTree::Literal(_) => false,
    }
}

fn lex(file: &Path) -> TokenStream {
    fs::read_to_string(file).unwrap().parse().unwrap()
}

fn module_path(file: &Path) -> Vec<String> {
    let file = file.with_extension("");
    let names = file.iter().map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| name != "mod").collect()
}

/// The files under `folder`, relative to `source`.
fn rust_files(source: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(source.join(folder)).unwrap() {
        let path = folder.join(entry.unwrap().file_name());
        if source.join(&path).is_dir() {
            files.extend(rust_files(source, &path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files.sort();
    files
}
