//! The tool reference, in Markdown.

use std::collections::BTreeMap;

use bardo_tools::{Category, Deprecation, Risk, ToolDef, Write};

use super::SCHEMAS;
use crate::commands::call;
use crate::render;

/// The page of the tools that stand in front of the catalog.
const MODEL_FACING: &str = "model-facing";

type Page = (&'static str, Vec<&'static ToolDef>);

/// The index, and a page for the model-facing tools and for each category that has tools, by file name.
pub(super) fn pages(
    tools: &[&'static ToolDef],
    model_tools: &[&'static ToolDef],
) -> impl Iterator<Item = (String, String)> {
    let mut categories = BTreeMap::<Category, Vec<_>>::new();
    for &tool in tools {
        categories.entry(tool.category).or_default().push(tool);
    }
    let categories = categories.into_iter().map(|(category, tools)| (category.name(), tools));
    let pages: Vec<Page> =
        [(MODEL_FACING, model_tools.to_vec())].into_iter().chain(categories).collect();
    let index = ("README.md".to_owned(), index(&pages, tools.len()));
    let pages = pages.into_iter().map(|(title, tools)| {
        let sections: String = tools.into_iter().map(section).collect();
        let page = format!("# `{title}` tools\n\n[All tools](README.md)\n{sections}");
        (format!("{title}.md"), page)
    });
    [index].into_iter().chain(pages)
}

fn index(pages: &[Page], count: usize) -> String {
    let sections = pages.iter().map(|(title, tools)| {
        let rows = tools.iter().map(|tool| {
            let link = format!("[`{0}`]({title}.md#{0})", tool.name);
            [link, render::effect(tool).to_owned(), tool.summary().to_owned()]
        });
        format!("\n## [{title}]({title}.md)\n{}", table(["Tool", "Effect", "Summary"], rows))
    });
    format!(
        "# Tools\n\nThere are {count} tools, besides the model-facing ones that every profile has. A \
         `read` changes nothing, a `local` changes only local state, and a `write` sends \
         transactions. The examples run on the devnet, some only once an address is allowed, a \
         position is open or an id is filled in.\n{}",
        sections.collect::<String>()
    )
}

fn section(tool: &ToolDef) -> String {
    let ToolDef { name, description, .. } = tool;
    let parameters = render::parameters(tool)
        .map(|p| [format!("`{}`", p.name), render::kind(p.schema), p.presence, p.description]);
    let fields = render::result_fields(tool).into_iter().map(|(name, schema)| {
        [format!("`{name}`"), render::kind(schema), render::description(schema)]
    });
    format!(
        "\n## {name}\n\n{}\n\n{} [Schemas](../../{SCHEMAS}/{name}.json).\n{}{}\n```sh\n{}\n```\n",
        as_text(description),
        as_text(&traits(tool)),
        table(["Parameter", "Type", "Presence", "Description"], parameters),
        table(["Result", "Type", "Description"], fields),
        call::example(tool),
    )
}

fn traits(tool: &ToolDef) -> String {
    let effect = match tool.write {
        Write::No => "Changes nothing.",
        Write::Local => "Changes local state.",
        Write::OnChain => "Sends transactions.",
    };
    let risk = tool.risk.map(|risk| match risk {
        Risk::Leverage => "Uses leverage.",
        Risk::FlashLoan => "Uses a flash loan.",
        Risk::Bridge => "Uses a bridge.",
    });
    let deprecation = tool.deprecation.map(|Deprecation { sunset, note }| {
        format!("**Deprecated:** it may be gone from {sunset}. {note}")
    });
    let exit = tool.exit.then_some("It is an exit.");
    let public = tool.public.then_some("Open to outside callers.");
    let traits = [Some(effect), risk, exit, public, deprecation.as_deref()];
    traits.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// A table after a blank line, or nothing if it has no rows.
fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let cell = |text: String| as_text(&text).replace('|', "\\|");
    let rows: String = rows.map(|row| format!("| {} |\n", row.map(cell).join(" | "))).collect();
    if rows.is_empty() {
        return rows;
    }
    format!("\n| {} |\n{}|\n{rows}", header.join(" | "), "|---".repeat(N))
}

/// Keeps a `<` outside backticks from opening an HTML tag.
fn as_text(markdown: &str) -> String {
    let pieces = markdown.split('`').enumerate().map(|(index, piece)| {
        if index % 2 == 0 { piece.replace('<', "&lt;") } else { piece.to_owned() }
    });
    pieces.collect::<Vec<_>>().join("`")
}
