//! Reads doc comments, which are the text that a model gets.

use syn::{Attribute, Expr, ExprLit, Lit};

/// The doc comment with its lines unwrapped and its paragraphs and list items kept, unless it is empty.
pub(crate) fn doc_text(attrs: &[Attribute]) -> Option<String> {
    let lines: Vec<String> = attrs
        .iter()
        .filter(|attr| attr.path().is_ident("doc"))
        .filter_map(|attr| match &attr.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        })
        .collect();
    let paragraphs: Vec<String> =
        lines.split(String::is_empty).filter(|p| !p.is_empty()).map(unwrap_lines).collect();
    (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"))
}

fn unwrap_lines(paragraph: &[String]) -> String {
    let joint =
        |line: &str| if line.starts_with("- ") || line.starts_with("* ") { "\n" } else { " " };
    paragraph.iter().flat_map(|line| [joint(line), line]).skip(1).collect()
}
