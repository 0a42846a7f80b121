extern crate bardo_tools_core as bardo_tools;
use bardo_tools::prelude::*;

#[parameters]
pub struct Guesses(pub u32);

fn main() {}
