//! A pool, as a caller names it and a result gives it.

use std::borrow::Cow;
use std::str::FromStr;

use bardo_tools::{Addr, Code, Described, Error, Hash32, Result};
use bardo_tools_runtime::task::boxed;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::pool::{PoolId, PoolKey, Pools};

/// The address of a v2 or v3 pool, or the 32-byte id of a v4 pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Described)]
#[serde(untagged, try_from = "String")]
pub enum PoolRef {
    /// A v2 or v3 pool.
    Address(Addr),
    /// A v4 pool.
    Id(Hash32),
}

impl PoolRef {
    /// The pool that it names, once the chain confirms that it is Uniswap's.
    #[boxed]
    pub async fn resolve(self, pools: &Pools) -> Result<PoolKey> {
        match self {
            Self::Address(address) => pools.at_address(*address).await,
            Self::Id(id) => pools.with_id(*id).await,
        }
    }
}

impl From<PoolId> for PoolRef {
    fn from(id: PoolId) -> Self {
        match id {
            PoolId::V2(address) | PoolId::V3(address) => Self::Address(address.into()),
            PoolId::V4(id) => Self::Id(id.into()),
        }
    }
}

impl FromStr for PoolRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().len() {
            42 => text.parse().map(Self::Address),
            66 => text.parse().map(Self::Id),
            _ => Err(Code::INVALID_ARGUMENT.error(
                "Expected a pool's address (0x and 40 hex digits) or a v4 pool id (0x and 64).",
            )),
        }
    }
}

impl TryFrom<String> for PoolRef {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|error: Error| error.message().to_owned())
    }
}

impl JsonSchema for PoolRef {
    fn schema_name() -> Cow<'static, str> {
        "PoolRef".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({ "type": "string", "pattern": "^0x([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$" })
    }
}
