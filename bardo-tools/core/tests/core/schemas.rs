//! Input schemas keep to what every model provider takes.

use bardo_tools::prelude::*;
use serde_json::json;

use crate::definition::defined;

#[input]
enum Version {
    /// Constant product.
    V2,
    V3,
    /// With hooks.
    V4,
}

#[input]
#[expect(dead_code)]
struct Payment {
    /// Who is paid.
    to: Addr,
    format: Option<u8>,
    version: Option<Version>,
}

type Maybe<T> = Option<T>;

#[output]
struct Receipt {
    /// How many were paid.
    count: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    memo: Option<String>,
}

/// Pays.
#[tool(category = Data, write = false)]
#[expect(unused_variables)]
async fn pay(
    ctx: &ToolContext,
    /// Whom to pay.
    payments: Vec<Payment>,
    /// Which pools.
    version: Maybe<Version>,
    /// Tolerance.
    #[default(50)]
    slippage_bps: Bps,
    /// How much.
    amount: Option<AmountOrMax>,
) -> Result<Receipt> {
    Ok(Receipt { count: 0, memo: None })
}

#[test]
fn an_input_schema_has_no_refs_null_unions_or_rust_formats() {
    let versions = ["v3", "v2", "v4"];
    let to = json!({ "type": "string", "pattern": "^0x[0-9a-fA-F]{40}$", "description": "Who is paid." });
    let payment = json!({
        "type": "object",
        "properties": {
            "to": to,
            "format": { "type": "integer", "minimum": 0, "maximum": 255 },
            "version": { "type": "string", "enum": versions },
        },
        "required": ["to"],
        "additionalProperties": false,
    });
    let expected = json!({
        "type": "object",
        "properties": {
            "payments": { "type": "array", "items": payment, "description": "Whom to pay." },
            "version": { "type": "string", "enum": versions, "description": "Which pools." },
            "slippage_bps": {
                "type": "integer", "minimum": 0, "maximum": 10_000,
                "default": 50, "description": "Tolerance.",
            },
            "amount": { "type": "string", "description": "How much." },
        },
        "required": ["payments"],
        "additionalProperties": false,
    });
    assert_eq!(*defined("pay").input_schema(), expected);
}

#[test]
fn an_output_schema_follows_serialisation() {
    let expected = json!({
        "type": "object",
        "properties": {
            "count": { "type": "integer", "minimum": 0, "description": "How many were paid." },
            "memo": { "type": ["string", "null"] },
        },
        "required": ["count"],
    });
    assert_eq!(*defined("pay").output_schema(), expected);
}
