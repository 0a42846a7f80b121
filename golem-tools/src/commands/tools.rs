//! `tools list` and `tools show`.

use bardo_tools::catalog::{self, Entry};
use bardo_tools::{Deprecation, PROFILES, Result, ToolDef};
use clap::Subcommand;

use crate::render;
use crate::session::Session;

#[derive(Subcommand)]
pub(crate) enum Tools {
    /// List the tools that are loaded
    List {
        /// A profile, or several joined by commas [default: the configured one]
        #[arg(long)]
        profile: Option<String>,
    },
    /// Show a tool's parameters and result, whether or not it is loaded
    Show {
        /// The tool's name
        tool: String,
    },
}

impl Tools {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::List { profile } => list(session, profile.as_deref()),
            Self::Show { tool } => {
                let tool = catalog::callable_tool(&tool)?;
                session.console.result(&Entry::from(tool), || page(tool))
            }
        }
    }
}

fn list(session: &Session, profile: Option<&str>) -> Result<()> {
    let mut builder = session.registry()?;
    if let Some(profile) = profile {
        builder = builder.profile(profile);
    }
    let registry = builder.build()?;
    let entries: Vec<_> = registry.tools().map(Entry::from).collect();
    session.console.result(&entries, || render::tools(registry.tools()))
}

fn page(tool: &ToolDef) -> String {
    let ToolDef { name, category, description, .. } = tool;
    let mut parts = vec![format!("{name} ({category}, {})", render::effect(tool))];
    parts.extend(tool.deprecation.map(|Deprecation { sunset, note }| {
        format!("Deprecated: it may be gone from {sunset}. {note}")
    }));
    parts.push((*description).to_owned());
    if !tool.params.is_empty() {
        let rows = render::parameters(tool)
            .map(|p| [p.name.to_owned(), render::kind(p.schema), p.presence, p.description]);
        parts.push(render::table(["parameter", "type", "presence", "description"], rows));
    }
    let fields = render::result_fields(tool);
    if !fields.is_empty() {
        let rows = (fields.into_iter()).map(|(name, schema)| {
            [name.clone(), render::kind(schema), render::description(schema)]
        });
        parts.push(render::table(["result", "type", "description"], rows));
    }
    let is_model_facing = catalog::linked_tool(name).is_err();
    let profiles = PROFILES.iter().filter(|profile| is_model_facing || profile.includes(tool));
    let profiles: Vec<_> = profiles.map(|profile| profile.name).collect();
    parts.push(format!(
        "Profiles: {}\nExample:  {}",
        profiles.join(", "),
        super::call::example(tool)
    ));
    parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n")
}
