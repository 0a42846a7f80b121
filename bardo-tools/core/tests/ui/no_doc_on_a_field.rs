extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

#[parameters]
pub struct Guesses {
    pub guess: Option<u32>,
}

fn main() {}
