//! Calldata, decoded by the signatures that a DeFi wallet meets most.

use std::collections::HashMap;
use std::sync::LazyLock;

use alloy_dyn_abi::DynSolValue;
use alloy_json_abi::Function;
use alloy_primitives::Selector;
use bardo_tools_runtime::prelude::*;

use super::{Argument, decode};

/// Calls within calls are followed this deep.
const MAX_DEPTH: usize = 3;
/// The bits of a Universal Router command that say which it is.
const COMMAND: u8 = 0x3f;

static FUNCTIONS: LazyLock<HashMap<Selector, Function>> = LazyLock::new(|| {
    let functions = lines(include_str!("functions.txt")).map(parse);
    functions.map(|function| (function.selector(), function)).collect()
});

static COMMANDS: LazyLock<HashMap<u8, Function>> = LazyLock::new(|| {
    let command = |line: &str| {
        let (number, signature) = line.split_at(2);
        (u8::from_str_radix(number, 16).expect("a test reads every command"), parse(signature))
    };
    lines(include_str!("commands.txt")).map(command).collect()
});

fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn parse(signature: &str) -> Function {
    super::function(signature).expect("a test reads every signature")
}

/// What calldata asks for. A selector is only four bytes of a hash: it shows what a call claims to
/// be, not what the contract does with it.
#[output]
pub struct DecodedCall {
    /// Its first four bytes, or the one byte of a Universal Router command.
    pub selector: HexBytes,
    /// The function's signature. Absent if it is not known, or if the data does not fit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// Its arguments, in order.
    pub arguments: Vec<Argument>,
    /// The calls or router commands that it carries, in order, each with the fields of this object.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<serde_json::Value>")]
    pub calls: Vec<DecodedCall>,
}

impl DecodedCall {
    /// Decodes by `function` if one is given, else by the known signatures. `None` for data too
    /// short to be a call.
    pub(crate) fn new(calldata: &[u8], function: Option<&Function>) -> Option<Self> {
        Self::nested(calldata, function, 0)
    }

    fn nested(calldata: &[u8], function: Option<&Function>, depth: usize) -> Option<Self> {
        let (selector, data) = calldata.split_first_chunk()?;
        let function = function.or_else(|| FUNCTIONS.get(&Selector::new(*selector)));
        Some(Self::of(selector, function, data, depth))
    }

    fn of(selector: &[u8], function: Option<&Function>, data: &[u8], depth: usize) -> Self {
        let selector = Bytes::copy_from_slice(selector).into();
        let Some((function, (arguments, values))) =
            function.and_then(|f| Some((f, decode(&f.inputs, data)?)))
        else {
            return Self { selector, function: None, arguments: Vec::new(), calls: Vec::new() };
        };
        let calls = if depth < MAX_DEPTH {
            carried(&function.name, &values, depth + 1)
        } else {
            Vec::new()
        };
        Self { selector, function: Some(function.signature()), arguments, calls }
    }
}

fn carried(function: &str, values: &[DynSolValue], depth: usize) -> Vec<DecodedCall> {
    use DynSolValue::{Array, Bytes};
    match (function, values) {
        ("multicall", [.., Array(calls)]) => calls
            .iter()
            .filter_map(|call| DecodedCall::nested(call.as_bytes()?, None, depth))
            .collect(),
        ("execTransaction", [_, _, Bytes(call), ..]) => {
            DecodedCall::nested(call, None, depth).into_iter().collect()
        }
        ("execute" | "EXECUTE_SUB_PLAN", [Bytes(commands), Array(inputs), ..]) => {
            let command = |(&byte, input): (&u8, &DynSolValue)| {
                Some(DecodedCall::of(
                    &[byte],
                    COMMANDS.get(&(byte & COMMAND)),
                    input.as_bytes()?,
                    depth,
                ))
            };
            commands.iter().zip(inputs).filter_map(command).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_both_tables_parses_and_is_distinct() {
        assert_eq!(FUNCTIONS.len(), lines(include_str!("functions.txt")).count());
        assert_eq!(COMMANDS.len(), lines(include_str!("commands.txt")).count());
    }
}
