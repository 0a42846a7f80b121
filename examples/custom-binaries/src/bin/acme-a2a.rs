//! `bardo-a2a`, with the tools of `custom-tools` as well.

// The linker keeps a crate's tools only if something names the crate.
use custom_tools as _;

fn main() -> std::process::ExitCode {
    bardo_a2a::run()
}
