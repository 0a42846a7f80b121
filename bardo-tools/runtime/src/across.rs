//! What the pipeline and the bridge tools both know of Across.
#![allow(missing_docs, reason = "the bindings are generated")]

use bardo_tools::{Code, Result, Token, sol};

use crate::ChainSpec;

/// The spoke pool's name in the address book.
pub const SPOKE_POOL: &str = "across_spoke_pool";

const NO_ROUTE: Code = Code::new("ROUTING_NO_BRIDGE");

sol! {
    #[derive(Debug)]
    function depositV3(
        address depositor, address recipient, address inputToken, address outputToken,
        uint256 inputAmount, uint256 outputAmount, uint256 destinationChainId,
        address exclusiveRelayer, uint32 quoteTimestamp, uint32 fillDeadline,
        uint32 exclusivityParameter, bytes message
    ) external payable;
}

/// The token that is the same asset on `far`: the one that both chains list under one symbol.
pub fn counterpart<'a>(near: &ChainSpec, token: &Token, far: &'a ChainSpec) -> Result<&'a Token> {
    if near.id == far.id {
        return Err(NO_ROUTE.error(format!("The funds are on {} already.", near.name)));
    }
    // What went to a read-only chain could never be sent back.
    far.check_writable()?;
    far.contract(SPOKE_POOL)?;
    let listed = near.tokens.by_address(*near.as_erc20(token).address);
    let found = listed.map(|listed| far.tokens.by_symbol(&listed.token.symbol)).transpose()?;
    found.flatten().map(|listed| &listed.token).ok_or_else(|| {
        NO_ROUTE.error(format!(
            "{token} is not listed on both {} and {}. Swap it for a token that is.",
            near.name, far.name
        ))
    })
}
