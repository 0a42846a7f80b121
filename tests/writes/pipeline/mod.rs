//! The pipeline itself, a module for each kind of fault.

mod approvals;
mod budget;
mod crashes;
mod fixtures;
mod gas;
mod halts;
mod later;
mod nonces;
mod outcomes;
mod records;
mod rehearsal;
mod reorgs;
mod replacements;
mod retries;
mod shapes;
mod slippage;
mod store;
mod targets;
