//! The A2A server of Bardo Tools.

use std::process::ExitCode;

fn main() -> ExitCode {
    bardo_a2a::run()
}
