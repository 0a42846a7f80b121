//! Reads `golem.toml`.

use std::path::Path;

use bardo_tools_core::text::echo;
use bardo_tools_core::{Error, Result, decode};
use serde_json::Value;

use super::{Settings, as_config_error, expand_path, invalid, read_text};

pub(super) const NAME: &str = "golem.toml";

pub(super) fn read(path: &Path) -> Result<Settings> {
    parse_at(&read_text(path)?, path)
}

/// The settings of a file at `path` that has this text. Its paths are relative to the file.
pub(super) fn parse_at(text: &str, path: &Path) -> Result<Settings> {
    let mut settings = parse(text).map_err(|error| error.within(path.display()))?;
    // Absolute, so that its paths keep their meaning if the process changes its folder.
    let path = std::path::absolute(path)
        .map_err(|error| invalid(format!("Cannot find {}: {error}.", path.display())))?;
    let folder = path.parent().unwrap_or(&path);
    settings.paths().for_each(|(_, file)| *file = folder.join(&file));
    folder.clone_into(&mut settings.server.folder);
    settings.file = Some(path);
    Ok(settings)
}

pub(super) fn parse(text: &str) -> Result<Settings> {
    let tree = toml::from_str(text).map_err(|error| syntax_error(text, &error))?;
    let mut settings: Settings = decode(to_json(tree)).map_err(as_config_error)?;
    for (name, chain) in std::mem::take(&mut settings.chains) {
        if settings.chains.insert(name.trim().to_lowercase(), chain).is_some() {
            return Err(invalid(format!("The chain {} is given twice.", echo(&name))));
        }
    }
    for (key, path) in settings.paths() {
        *path = expand_path(path).map_err(|error| error.within(format!("`{key}`")))?;
    }
    Ok(settings)
}

/// JSON has no `inf`, `nan` or dates. They stay text, to be refused: as `null` they would silently
/// mean the default.
fn to_json(value: toml::Value) -> Value {
    match value {
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, value)| (key, to_json(value))).collect()
        }
        toml::Value::Array(items) => items.into_iter().map(to_json).collect(),
        toml::Value::String(text) => text.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => number.to_string().into(),
        toml::Value::Datetime(date) => date.to_string().into(),
    }
}

/// The parser's own report quotes the line, which may hold a key.
fn syntax_error(text: &str, error: &toml::de::Error) -> Error {
    let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
    let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
    let cause = error.message();
    let cause =
        if cause.contains("integer") { "the number is too large; put it in quotes" } else { cause };
    invalid(format!("Line {line}: {cause}."))
}
