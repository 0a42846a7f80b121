//! The tools of this family, and what they return.

pub mod arbitrage;
pub mod flow;
pub mod impact;
pub mod launches;
pub mod mev;
pub mod prices;
pub mod providing;
pub mod sandwiches;
pub mod scenario;
pub mod subject;
pub(crate) mod support;
pub mod venues;
pub mod yields;
