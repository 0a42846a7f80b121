//! The record of x402 payments.
//!
//! Every query of the `payments` table is in this crate. The server writes the table through a
//! [`Ledger`]. Any program that shares the store can report the income, without linking the server.

extern crate bardo_tools_core as bardo_tools;

mod ledger;
mod sales;
mod transfer;

pub use crate::ledger::{Answer, Claim, Entry, LEASE_SECONDS, Ledger};
pub use crate::sales::{Sales, ToolSales, sales};
pub use crate::transfer::{Transfer, USDC_DECIMALS, usdc};
