//! The owner's command line for Bardo Tools.

fn main() -> std::process::ExitCode {
    golem_tools::run()
}
