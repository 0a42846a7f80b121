//! What `#[tool]` makes of a function. Clippy holds the generated code to its pedantic rules here.
#![deny(clippy::pedantic)]

use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bardo_tools::prelude::*;
use bardo_tools::{ALL_TOOL_DEFS, Category, Outcome, PriceClass, Risk, Services, ToolDef, Write};
use serde_json::{Value, json};

use crate::assert_refused;

pub(crate) fn defined(name: &str) -> &'static ToolDef {
    ALL_TOOL_DEFS.iter().find(|tool| tool.name == name).unwrap()
}

/// Runs a tool that never waits.
pub(crate) fn call(name: &str, arguments: Value) -> Result<Value> {
    let ctx = ToolContext::new(Services::default());
    let mut running = defined(name).start(&ctx, arguments)?;
    let Poll::Ready(outcome) = running.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    else {
        panic!("it waits");
    };
    let Outcome::Value(output) = outcome? else { panic!("it writes") };
    output.to_value()
}

sol! {
    function balanceOf(address owner) external view returns (uint256);
}

#[input]
#[derive(Clone, Copy)]
enum Case {
    Lower,
    Upper,
}

#[output]
struct Repeated {
    text: String,
}

/// Repeats a word, e.g. a symbol,
/// several times. It is quick.
///
/// Ways to write it:
/// - in lower case
/// - in upper case, which is
///   louder
#[tool(category = Data, write = false, public, keywords = ["echo"], example = { "type": "ab" })]
async fn repeat(
    _ctx: &ToolContext,
    /// The word.
    r#type: String,
    /// How often.
    #[default(2)]
    mut times: usize,
    /// Its case.
    case: Option<Case>,
) -> Result<Repeated> {
    times = times.min(9);
    let word = if matches!(case, Some(Case::Upper)) { r#type.to_uppercase() } else { r#type };
    Ok(Repeated { text: word.repeat(times) })
}

/// Borrows.
#[tool(
    category = Lending,
    write = true,
    risk = Leverage,
    exit,
    price = Simulation,
    timeout = 120,
    deprecated(sunset = "2027-06-30", note = "Use `lend`."),
)]
async fn borrow(_ctx: &ToolContext) -> Result<Plan> {
    Err(Code::INTERNAL.error("There is nothing to borrow."))
}

/// Bears a name that the generated code uses too.
#[tool(category = Memory, write = local)]
async fn arguments(
    _ctx: &ToolContext,
    /// A number with a default that does not fit.
    #[default(256)]
    v0: u8,
) -> Result<u8> {
    Ok(v0)
}

#[test]
fn the_attribute_becomes_the_definition() {
    let (read, write) = (defined("repeat"), defined("borrow"));
    assert_eq!(
        (read.category, read.write, read.price()),
        (Category::Data, Write::No, PriceClass::Data)
    );
    assert_eq!((read.public, read.exit, read.keywords), (true, false, &["echo"][..]));
    assert_eq!(read.example(), json!({ "type": "ab" }));

    assert_eq!((write.write, write.risk, write.exit), (Write::OnChain, Some(Risk::Leverage), true));
    assert_eq!((write.public, write.price()), (false, PriceClass::Simulation));
    assert_eq!(write.timeout, Some(Duration::from_mins(2)));
    assert_eq!(write.deprecation.unwrap().sunset, "2027-06-30");
    assert_eq!(
        json!([read.write, defined("arguments").write, write.write]),
        json!([false, "local", true])
    );
}

#[test]
fn a_description_is_unwrapped_and_keeps_its_lists() {
    let tool = defined("repeat");
    let expected = "Repeats a word, e.g. a symbol, several times. It is quick.\n\n\
                    Ways to write it:\n- in lower case\n- in upper case, which is louder";
    assert_eq!(tool.description, expected);
    assert_eq!(tool.summary(), "Repeats a word, e.g. a symbol, several times.");
}

#[test]
fn arguments_reach_the_function_by_name() {
    assert_eq!(call("repeat", json!({ "type": "ab", "times": null })).unwrap()["text"], "abab");
    let typed = json!({ "Case": "upper", "times": "3", " TYPE": "a" });
    assert_eq!(call("repeat", typed).unwrap()["text"], "AAA");
    assert_eq!(call("arguments", json!({ "v0": 7 })).unwrap(), 7);

    assert_refused(call("repeat", Value::Null), "`type` is missing. The word.");
    assert_refused(call("repeat", json!({ "type": "a", "time": 1 })), "Did you mean `times`?");
    assert_refused(call("repeat", json!({ "type": "a", "times": -1 })), "`times`: Expected");
    assert_refused(call("repeat", json!(["a"])), "must be a JSON object");
}

#[test]
fn a_default_that_does_not_fit_is_caught_before_any_call() {
    defined("repeat").check_defaults().unwrap();
    let error = defined("arguments").check_defaults().unwrap_err();
    assert!(error.message().starts_with("The default of `v0` in `arguments`"), "{error}");
}
