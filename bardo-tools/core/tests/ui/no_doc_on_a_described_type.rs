extern crate bardo_tools_core as bardo_tools;

#[derive(bardo_tools::Described)]
pub struct Guess;

fn main() {}
