//! `profiles`.

use bardo_tools::{Category, PROFILES, Profile, Result, ToolDef, catalog};
use serde::Serialize;

use crate::render;
use crate::session::Session;

/// A profile, with the linked tools that it loads.
#[derive(Serialize)]
pub(super) struct Listing {
    name: &'static str,
    purpose: &'static str,
    categories: Vec<Category>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_writes_per_hour: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_range_ticks: Option<u32>,
    tools: Vec<&'static str>,
}

pub(super) fn listings(tools: &[&'static ToolDef]) -> Vec<Listing> {
    let listing = |profile: &Profile| Listing {
        name: profile.name,
        purpose: profile.purpose,
        categories: profile.categories().collect(),
        max_writes_per_hour: profile.max_writes_per_hour,
        min_range_ticks: profile.min_range_ticks,
        tools: tools.iter().filter(|tool| profile.includes(tool)).map(|tool| tool.name).collect(),
    };
    PROFILES.iter().map(listing).collect()
}

pub(super) fn run(session: &Session) -> Result<()> {
    let listings = listings(&catalog::linked_tools()?);
    session.console.result(&listings, || {
        let rows = listings.iter().map(|Listing { name, purpose, categories, tools, .. }| {
            [name.to_string(), tools.len().to_string(), purpose.to_string(), in_brief(categories)]
        });
        render::table(["profile", "tools", "purpose", "categories"], rows)
    })
}

/// Names the categories, or those that are left out if they are fewer.
fn in_brief(categories: &[Category]) -> String {
    let (loaded, left_out): (Vec<_>, Vec<_>) =
        Category::ALL.iter().partition(|category| categories.contains(category));
    let names = |list: Vec<Category>| list.iter().map(|c| c.name()).collect::<Vec<_>>().join(", ");
    match left_out.len() {
        0 => "all".to_owned(),
        few if few < loaded.len() => format!("all but {}", names(left_out)),
        _ => names(loaded),
    }
}
