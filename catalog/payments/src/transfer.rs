//! What a payer signs.

use bardo_tools::prelude::{Addr, Amount, Hash32, U256};
use serde::{Deserialize, Serialize, Serializer};

/// The decimals of the token that payments are made in.
pub const USDC_DECIMALS: u8 = 6;

/// An EIP-3009 `TransferWithAuthorization`, in the JSON of x402.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transfer {
    /// The payer.
    pub from: Addr,
    /// The recipient.
    pub to: Addr,
    /// The amount, in millionths of a USDC.
    #[serde(serialize_with = "in_decimal")]
    pub value: U256,
    /// The Unix time after which it can be settled.
    #[serde(serialize_with = "in_decimal")]
    pub valid_after: U256,
    /// The Unix time at which it expires.
    #[serde(serialize_with = "in_decimal")]
    pub valid_before: U256,
    /// A random value, which the token accepts once from each payer.
    pub nonce: Hash32,
}

/// An amount of USDC, from its millionths.
pub fn usdc(raw: U256) -> Amount {
    Amount::new(raw, USDC_DECIMALS)
}

fn in_decimal<S: Serializer>(number: &U256, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(number)
}
