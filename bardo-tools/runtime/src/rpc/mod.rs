//! JSON-RPC to a chain's endpoints: time limits, retries, failover and circuit breakers.
//!
//! Tools never get a [`Node`]; they read through a [`View`](crate::View).

mod breaker;
mod endpoint;
mod failure;
mod node;
mod secret_url;

pub use self::endpoint::retry_after;
pub use self::failure::{BEHIND, Refusal, RpcError, UNAVAILABLE};
pub use self::node::{EndpointHealth, MAX_IN_FLIGHT, Node};
pub use self::secret_url::SecretUrl;
