//! Paths as an owner writes them.
//!
//! No shell reads the settings of a service or an MCP client. Taken literally, `${HOME}/.bardo`
//! would name a new folder, with a new store that has no halt and unused budgets.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bardo_tools_core::Result;

use super::invalid;

const USER_HOME: [&str; 3] = ["~", "$HOME", "${HOME}"];

/// The path with a leading `~`, `$HOME` or `${HOME}` replaced by the user's home folder. Any other
/// variable is refused. The error leaves the path out, since it may be a misplaced password.
pub fn expand_path(path: &Path) -> Result<PathBuf> {
    let in_home = USER_HOME.iter().find_map(|home| path.strip_prefix(home).ok());
    if in_home.unwrap_or(path).iter().any(is_unexpanded) {
        return Err(invalid(
            "The path holds a variable or a `~` that was not expanded. Write it out in full; only \
             a leading `~`, `$HOME` or `${HOME}` is expanded for you.",
        ));
    }
    let Some(rest) = in_home else { return Ok(path.to_owned()) };
    let home = dirs::home_dir().filter(|home| home.is_absolute());
    let home = home.ok_or_else(|| invalid("The user's home folder is unknown. Set HOME."))?;
    Ok(home.join(rest))
}

/// Whether a part of a path is `~user` or `%NAME%`, or holds `$NAME`, `${NAME}` or `$(command)`.
fn is_unexpanded(part: &OsStr) -> bool {
    let part = part.to_string_lossy();
    let begins_name = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '{' | '(');
    part.starts_with('~')
        || part.starts_with('%') && part.matches('%').count() > 1
        || part.split('$').skip(1).any(|after| after.starts_with(begins_name))
}
