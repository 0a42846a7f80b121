//! The product from outside, on the devnet. A module is a topic.
#![cfg(test)]

mod account;
mod catalog;
mod codes;
mod endpoints;
mod isolation;
mod logs;
mod prices;
mod profiles;
mod reads;
mod search;
mod settings;
mod specification;
mod streams;
mod support;
mod tokens;
