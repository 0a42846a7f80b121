//! Runs the `golem-tools` binary as its owner does.
#![cfg(test)]

mod call;
mod catalog;
mod devnet;
mod keys;
mod listings;
mod owner;
mod policy;
mod streams;
mod usage;
mod wallet;
mod writes;
