//! Lays out tables, results and schemas as text for people.

use bardo_tools::{ToolDef, Value, Write};

/// Columns two spaces apart. The last is left ragged, so the longest text belongs there.
pub(crate) fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = [header.map(str::to_uppercase)].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default()
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Any result, as an indented outline with one value to a line.
pub(crate) fn outline(value: &Value) -> String {
    lines(value).join("\n")
}

fn lines(value: &Value) -> Vec<String> {
    match (inline(value), value) {
        (None, Value::Object(fields)) => {
            fields.iter().flat_map(|(name, value)| field(&one_line(name), value)).collect()
        }
        (None, Value::Array(items)) => items.iter().flat_map(|item| indent("- ", item)).collect(),
        (text, _) => Vec::from_iter(text),
    }
}

fn field(name: &str, value: &Value) -> Vec<String> {
    match inline(value) {
        Some(text) => vec![format!("{name}: {text}")],
        None => [format!("{name}:")].into_iter().chain(indent("  ", value)).collect(),
    }
}

fn indent(first: &str, value: &Value) -> impl Iterator<Item = String> {
    let margins = [first].into_iter().chain(std::iter::repeat("  "));
    margins.zip(lines(value)).map(|(margin, line)| format!("{margin}{line}"))
}

/// The value on one line, if it is simple enough.
fn inline(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(one_line(text)),
        Value::Array(items) => items.is_empty().then(|| "none".into()),
        Value::Object(fields) => match (fields.len(), &value["value"], &value["raw"]) {
            (0, ..) => Some("none".into()),
            (2, Value::String(whole), Value::String(_)) => Some(one_line(whole)),
            _ => None,
        },
        Value::Null => Some("none".into()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
    }
}

/// A value's own line break could pass for another field.
pub(crate) fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

/// The text as one word of a shell command.
pub(crate) fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// What a tool changes, in a word.
pub(crate) fn effect(tool: &ToolDef) -> &'static str {
    match tool.write {
        Write::No => "read",
        Write::Local => "local",
        Write::OnChain => "write",
    }
}

/// A table of tools, a line each.
pub(crate) fn tools(tools: impl IntoIterator<Item = &'static ToolDef>) -> String {
    let rows = (tools.into_iter()).map(|tool| {
        [tool.name, tool.category.name(), effect(tool), tool.summary()].map(Into::into)
    });
    table(["tool", "category", "effect", "summary"], rows)
}

/// One parameter of a tool, in words.
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) schema: &'static Value,
    /// `required`, `optional` or its default.
    pub(crate) presence: String,
    pub(crate) description: String,
}

/// A tool's parameters, in the order that its author gave them.
pub(crate) fn parameters(tool: &ToolDef) -> impl Iterator<Item = Parameter> {
    tool.params.iter().map(|param| Parameter {
        name: param.name,
        schema: &tool.input_schema()["properties"][param.name],
        presence: match param.default() {
            Some(value) => format!("default {value}"),
            None => if param.is_required() { "required" } else { "optional" }.to_owned(),
        },
        description: description(&tool.input_schema()["properties"][param.name]),
    })
}

/// The fields of a tool's result, by name, each with its schema.
pub(crate) fn result_fields(tool: &ToolDef) -> Vec<(&'static String, &'static Value)> {
    let mut fields =
        Vec::from_iter(tool.output_schema()["properties"].as_object().into_iter().flatten());
    fields.sort_by_key(|(name, _)| *name);
    fields
}

/// A schema's description, on one line.
pub(crate) fn description(schema: &Value) -> String {
    let words = schema["description"].as_str().unwrap_or_default().split_whitespace();
    words.collect::<Vec<_>>().join(" ")
}

/// The kind of value that a schema describes: `string`, `list of integer`, `v2 or v3`.
pub(crate) fn kind(schema: &Value) -> String {
    let either = |choices: &[Value], word: fn(&Value) -> String| {
        let mut words: Vec<_> = choices.iter().map(word).collect();
        words.dedup();
        words.join(" or ")
    };
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    match (&schema["enum"], &schema["const"], &schema["type"], choices) {
        (Value::Array(values), ..) => either(values, word),
        (_, Value::String(only), ..) => only.clone(),
        (.., Some(choices)) => either(choices, kind),
        (_, _, Value::String(name), _) if name == "array" => {
            format!("list of {}", kind(&schema["items"]))
        }
        (_, _, Value::String(name), _) => name.clone(),
        (_, _, Value::Array(names), _) => either(names, word),
        _ => "any".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use bardo_tools::json;

    use super::*;

    #[test]
    fn an_outline_nests_and_no_value_starts_a_line_of_its_own() {
        let result = json!({
            "balance": { "value": "1.5", "raw": "1500000" },
            "hops": [{ "fee": 500, "pools": [] }, "direct"],
            "name": "Coin\nstatus: confirmed",
        });
        let expected = "balance: 1.5\nhops:\n  - fee: 500\n    pools: none\n  - direct\n\
                        name: Coin\\nstatus: confirmed";
        assert_eq!(outline(&result), expected);
    }
}
