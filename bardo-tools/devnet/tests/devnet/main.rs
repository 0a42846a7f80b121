//! The devnet, checked against its running contracts and processes.

#![cfg(test)]

mod abi;
mod admin;
mod cache;
mod child;
mod conditions;
mod lifecycle;
mod markets;
mod odd_tokens;
mod start;
mod support;
mod tokens;
