//! What a trader asks for, and why it may be refused.

use alloy_primitives::{Address, U256};
use bardo_tools::{Code, Error, Result, Token};
use bardo_tools_runtime::ChainSpec;

use crate::math::{Exact, MAX_AMOUNT};
use crate::pool::{asset, assets};

/// No pool with liquidity connects the two tokens.
pub const NO_ROUTE: Code = Code::new("ROUTING_NO_ROUTE");
/// The pools cannot fill the whole amount.
pub const NOT_ENOUGH_LIQUIDITY: Code = Code::new("ROUTING_INSUFFICIENT_LIQUIDITY");
/// The output would round to nothing.
pub const TOO_SMALL: Code = Code::new("ROUTING_AMOUNT_TOO_SMALL");

/// A trade to find a route for.
#[derive(Clone, Copy, Debug)]
pub struct Trade<'a> {
    /// The token to sell.
    pub token_in: &'a Token,
    /// The token to buy.
    pub token_out: &'a Token,
    /// Which side `amount` fixes.
    pub exact: Exact,
    /// That side, in its token's smallest unit.
    pub amount: U256,
}

/// A trade that makes sense, in the terms that pools use.
#[derive(Debug)]
pub(super) struct CheckedTrade {
    pub(super) currency_in: Address,
    pub(super) currency_out: Address,
    pub(super) exact: Exact,
    pub(super) amount: u128,
    /// The asset that gas is paid in.
    pub(super) gas_asset: Address,
    /// The assets (sold, bought) of each possible hop: first the direct one, then two for each hub.
    pub(super) legs: Vec<[Address; 2]>,
}

impl Trade<'_> {
    pub(super) fn check(&self, spec: &ChainSpec) -> Result<CheckedTrade> {
        let Self { token_in, token_out, exact, .. } = *self;
        let [sold, bought] = assets(spec, token_in, token_out)?;
        let amount = match u128::try_from(self.amount) {
            Ok(0) => return Err(Code::INVALID_ARGUMENT.error("The amount must be more than 0.")),
            Ok(amount @ ..=MAX_AMOUNT) => amount,
            _ => return Err(self.too_large()),
        };

        let gas_asset = asset(spec, &spec.native.token);
        let mut legs = vec![[sold, bought]];
        for hub in spec.hubs.iter().map(|hub| *hub.address).chain([gas_asset]) {
            if hub != sold && !legs.contains(&[sold, hub]) {
                legs.extend([[sold, hub], [hub, bought]]);
            }
        }
        let currency =
            |token: &Token| if spec.native_is_token { asset(spec, token) } else { *token.address };
        let (currency_in, currency_out) = (currency(token_in), currency(token_out));
        Ok(CheckedTrade { currency_in, currency_out, exact, amount, gas_asset, legs })
    }

    pub(super) fn no_route(&self, spec: &ChainSpec) -> Error {
        let Self { token_in, token_out, .. } = self;
        let hubs: Vec<_> = spec.hubs.iter().map(Token::to_string).collect();
        NO_ROUTE.error(format!(
            "No Uniswap pool with liquidity leads from {token_in} to {token_out} on {}, directly or \
             through one of [{}]. Check the tokens and the chain.",
            spec.name,
            hubs.join(", ")
        ))
    }

    pub(super) fn too_large(&self) -> Error {
        NOT_ENOUGH_LIQUIDITY.error(format!(
            "The pools from {} to {} cannot fill all of {} in one transaction. Try a smaller amount.",
            self.token_in,
            self.token_out,
            self.size()
        ))
    }

    pub(super) fn too_small(&self) -> Error {
        let (size, bought) = (self.size(), self.token_out);
        TOO_SMALL.error(format!(
            "{size} buys less than the smallest unit of {bought}. Try a larger amount."
        ))
    }

    fn size(&self) -> String {
        let (token, _) = self.exact.orient(self.token_in, self.token_out);
        format!("{} {token}", token.amount(self.amount))
    }
}
