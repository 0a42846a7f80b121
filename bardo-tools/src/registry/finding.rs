//! Which of a registry's tools suit a request.

use bardo_tools_core::{Code, Result, ToolDef, Write, output};
use serde_json::Value;

use super::ToolRegistry;
use crate::Caller;
use crate::search::{Index, Subject};

const MAX_REQUEST_BYTES: usize = 2000;
const MAX_TOOLS: u8 = 50;

/// The tools that suit a request.
#[output]
pub(super) struct Found {
    /// The best first.
    tools: Vec<Suggestion>,
}

/// A tool, with what it takes to call it.
#[output]
struct Suggestion {
    /// Its name.
    name: &'static str,
    /// What it does.
    description: &'static str,
    /// `query_state` for a read, else `preview_action`.
    call_with: &'static str,
    /// The JSON Schema of its arguments.
    input_schema: &'static Value,
}

impl ToolRegistry {
    /// The best of the tools that this caller could run or preview.
    pub(super) fn find(&self, caller: &Caller, request: &str, limit: u8) -> Result<Found> {
        if request.trim().is_empty()
            || request.len() > MAX_REQUEST_BYTES
            || !(1..=MAX_TOOLS).contains(&limit)
        {
            return Err(Code::INVALID_ARGUMENT.error(format!(
                "`query` takes 1 to {MAX_REQUEST_BYTES} bytes, and `limit` 1 to {MAX_TOOLS}."
            )));
        }
        let is_open = |tool: &&ToolDef| match tool.write {
            Write::OnChain => caller.may_preview_unsigned(tool).is_ok(),
            Write::No | Write::Local => caller.may_call(tool).is_ok(),
        };
        let suggest = |tool: &'static ToolDef| Suggestion {
            name: tool.name,
            description: tool.description,
            call_with: if tool.write == Write::No { "query_state" } else { "preview_action" },
            input_schema: tool.input_schema(),
        };
        let loaded: Vec<_> = self.tools().collect();
        let ranked = self
            .0
            .index
            .get_or_init(|| self.index())
            .rank(request)
            .into_iter()
            .map(|at| loaded[at]);
        Ok(Found { tools: ranked.filter(is_open).take(limit.into()).map(suggest).collect() })
    }

    fn index(&self) -> Index {
        let subjects = self.tools().map(|&ToolDef { name, keywords, description, .. }| Subject {
            name,
            keywords,
            description,
        });
        let specs = self.chains().iter().map(|chain| chain.spec());
        let tokens = specs.flat_map(|spec| spec.tokens.iter().chain([&spec.native]));
        Index::new(
            &subjects.collect::<Vec<_>>(),
            self.chains().names(),
            tokens.map(|listed| &*listed.token.symbol),
        )
    }
}
