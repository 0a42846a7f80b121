//! The tools of this family, and what they return.

pub mod arbitrage;
pub(crate) mod figures;
pub mod flow;
pub mod impact;
pub mod launches;
pub mod mev;
pub mod prices;
pub mod providing;
mod rates;
mod sales;
pub mod sandwiches;
pub mod scenario;
pub mod subject;
pub mod venues;
pub mod yields;
