//! Across's fee service. Only an amount and two times are taken from its answer.

use bardo_tools_runtime::ChainSpec;
use bardo_tools_runtime::prelude::*;
use serde::Deserialize;

use super::across::{SPOKE_POOL, counterpart};

const OUT_OF_RANGE: Code = Code::new("ROUTING_AMOUNT_OUT_OF_RANGE");

/// The terms of a transfer.
#[output]
pub struct BridgeQuote {
    /// The chain that it leaves.
    pub chain: String,
    /// The chain that it goes to.
    pub to_chain: String,
    /// What is sent.
    pub token_in: Token,
    /// How much.
    pub amount_in: Amount,
    /// What arrives. The far chain's wrapped coin reaches a plain account as the coin itself.
    pub token_out: Token,
    /// How much.
    pub amount_out: Amount,
    /// What relayers and the bridge keep, in the token that is sent. Gas comes on top.
    pub fee: Amount,
    /// How long the service expects it to take.
    pub estimated_seconds: u32,
    /// The time that the fee is reckoned at, in seconds since the Unix epoch.
    pub quoted_at: u32,
    /// The last second at which it can be relayed. After that it is refunded.
    pub fill_deadline: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SuggestedFees {
    spoke_pool_address: Address,
    destination_spoke_pool_address: Address,
    input_token: TokenOnChain,
    output_token: TokenOnChain,
    output_amount: U256,
    timestamp: U256,
    fill_deadline: U256,
    estimated_fill_time_sec: u32,
    is_amount_too_low: bool,
    limits: Limits,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TokenOnChain {
    address: Address,
    chain_id: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Limits {
    min_deposit: U256,
    max_deposit: U256,
}

impl BridgeQuote {
    pub(super) async fn ask(
        near: &ChainSpec,
        far: &ChainSpec,
        token_in: Token,
        amount_in: Amount,
        recipient: Option<Address>,
    ) -> Result<Self> {
        let (pool, token_out) = (near.contract(SPOKE_POOL)?, counterpart(near, &token_in, far)?);
        let input = near.as_erc20(&token_in).address;
        let mut query = vec![
            ("inputToken", input.to_string()),
            ("outputToken", token_out.address.to_string()),
            ("originChainId", near.id.to_string()),
            ("destinationChainId", far.id.to_string()),
            ("amount", amount_in.raw.to_string()),
            ("allowUnmatchedDecimals", true.to_string()),
        ];
        query.extend(recipient.map(|recipient| ("recipient", recipient.to_string())));
        let fees: SuggestedFees = near.across_api.get("suggested-fees", &query).await?;

        let amount_out = token_out.amount(fees.output_amount);
        let unit = |token: &Token| U256::from(10).saturating_pow(U256::from(token.decimals));
        let arrives = amount_out.raw.checked_mul(unit(&token_in)).map(|raw| raw / unit(token_out));
        let fee = arrives.and_then(|arrives| amount_in.raw.checked_sub(arrives));
        let echoes = [
            ("spokePoolAddress", fees.spoke_pool_address == pool),
            (
                "destinationSpokePoolAddress",
                fees.destination_spoke_pool_address == far.contract(SPOKE_POOL)?,
            ),
            ("inputToken.address", fees.input_token.address == *input),
            ("inputToken.chainId", fees.input_token.chain_id == near.id),
            ("outputToken.address", fees.output_token.address == *token_out.address),
            ("outputToken.chainId", fees.output_token.chain_id == far.id),
            ("outputAmount", fee.is_some()),
        ];
        if let Some((field, _)) = echoes.into_iter().find(|(_, agrees)| !agrees) {
            let message =
                format!("The quote's `{field}` is not that of the transfer that was asked for.");
            return Err(Code::FIELD_MISMATCH.error(message));
        }
        if fees.is_amount_too_low || amount_in.raw > fees.limits.max_deposit {
            let Limits { min_deposit, max_deposit } = fees.limits;
            let (least, most) = (token_in.amount(min_deposit), token_in.amount(max_deposit));
            return Err(
                OUT_OF_RANGE.error(format!("This route takes {least} to {most} {token_in} now."))
            );
        }
        Ok(Self {
            chain: near.name.clone(),
            to_chain: far.name.clone(),
            fee: token_in.amount(fee.unwrap_or_default()),
            token_in,
            amount_in,
            token_out: token_out.clone(),
            amount_out,
            estimated_seconds: fees.estimated_fill_time_sec,
            quoted_at: fees.timestamp.saturating_to(),
            fill_deadline: fees.fill_deadline.saturating_to(),
        })
    }
}
