//! Groups of parameters, and descriptions that come from types.
#![deny(clippy::pedantic)]

use bardo_tools::prelude::*;
use serde_json::{Value, json};

use crate::assert_refused;
use crate::definition::{call, defined};

/// Which way to sort:
/// up or down.
///
/// Only Rust programmers read this paragraph.
#[input]
enum Direction {
    Up,
    Down,
}

#[parameters]
struct Page {
    /// The most rows to give.
    #[default(10)]
    limit: u8,
    direction: Option<Direction>,
}

#[parameters]
struct Query {
    /// What to list.
    r#type: String,
    /// Rustdoc may describe a nested group.
    #[flatten]
    page: Page,
    /// Rows to skip.
    offset: Option<u8>,
}

/// Lists rows.
#[tool(category = Data, write = false)]
async fn list_grouped(
    _ctx: &ToolContext,
    token: TokenRef,
    #[flatten] query: Query,
    chain: Option<ChainRef>,
) -> Result<String> {
    let Query { r#type, page: Page { limit, direction }, offset } = query;
    Ok(format!("{token:?} {type} {limit} {direction:?} {offset:?} {chain:?}"))
}

/// The same tool, with every parameter and description written out.
#[tool(category = Data, write = false)]
async fn list_flat(
    ctx: &ToolContext,
    /// The token: a listed symbol or an address.
    token: TokenRef,
    /// What to list.
    r#type: String,
    /// The most rows to give.
    #[default(10)]
    limit: u8,
    /// Which way to sort: up or down.
    direction: Option<Direction>,
    /// Rows to skip.
    offset: Option<u8>,
    /// The chain's name or id. Required unless only one is configured.
    chain: Option<ChainRef>,
) -> Result<String> {
    list_grouped(ctx, token, Query { r#type, page: Page { limit, direction }, offset }, chain).await
}

#[parameters]
struct Unfit {
    /// A number with a default that does not fit.
    #[default(256)]
    size: u8,
}

/// Bears the name of a variable of the generated code.
#[tool(category = Data, write = false)]
async fn slots(
    _ctx: &ToolContext,
    #[flatten] unfit: Unfit,
    /// Where it goes.
    _to: Option<ChainRef>,
) -> Result<u8> {
    Ok(unfit.size)
}

#[test]
fn a_group_gives_the_schema_and_order_of_its_fields_written_out() {
    let tools = ["list_grouped", "list_flat"].map(defined);
    assert_eq!(tools[0].input_schema(), tools[1].input_schema());
    let names: Vec<_> = tools[0].params.iter().map(|param| param.name).collect();
    assert_eq!(names, ["token", "type", "limit", "direction", "offset", "chain"]);
}

#[test]
fn each_argument_reaches_its_field() {
    let all = json!({
        "token": "A", " Type": "b", "limit": "3", "direction": "DOWN", "offset": 4, "chain": 5,
    });
    let expected = r#"Symbol("A") b 3 Some(Down) Some(4) Some(Id(5))"#;
    assert_eq!(call("list_grouped", all).unwrap(), expected);

    let fewest = json!({ "token": "A", "type": "b", "limit": null });
    assert_eq!(call("list_grouped", fewest).unwrap(), r#"Symbol("A") b 10 None None None"#);
}

#[test]
fn errors_are_those_of_the_fields_written_out() {
    for (arguments, cause) in [
        (Value::Null, "`token` is missing. The token: a listed symbol or an address."),
        (json!({ "token": "A" }), "`type` is missing. What to list."),
        (json!({ "limt": 1 }), "Did you mean `limit`?"),
        (json!({ "query": {} }), "Unknown name `query`."),
        (json!({ "limit": 1, "Limit": 2 }), "is given twice"),
        (json!({ "token": "A", "type": "b", "limit": 256 }), "`limit`: Expected a whole number"),
    ] {
        let grouped = call("list_grouped", arguments.clone());
        assert_eq!(grouped, call("list_flat", arguments));
        assert_refused(grouped, cause);
    }
}

#[test]
fn a_doc_comment_overrides_that_of_the_type() {
    assert_eq!(defined("slots").params[1].description, "Where it goes.");
}

#[test]
fn the_defaults_of_a_group_are_checked() {
    let error = defined("slots").check_defaults().unwrap_err();
    assert!(error.message().starts_with("The default of `size` in `slots`"), "{error}");
}
