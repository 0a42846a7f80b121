//! Runs the `golem-tools` binary as its owner does.
#![cfg(test)]

mod call;
mod catalog;
mod devnet;
mod listings;
mod owner;
mod usage;
