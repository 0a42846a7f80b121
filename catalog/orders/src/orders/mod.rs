//! Signed orders, which a filler settles on UniswapX's reactor.

mod cancel;
mod status;
mod submit;

use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::uniswapx::{OrderBook, Signed};

pub use self::cancel::uniswap_cancel_order;
pub use self::status::{OrderReport, OrderStatus, Orders, uniswap_get_order_status};
pub use self::submit::{uniswap_submit_limit_order, uniswap_submit_uniswapx_order};

const UNKNOWN_ORDER: Code = Code::new("VALIDATION_UNKNOWN_ORDER");

async fn find(ctx: &ToolContext, hash: Hash32) -> Result<Signed> {
    ctx.service::<OrderBook>()?.find(*hash).await?.ok_or_else(|| {
        UNKNOWN_ORDER.error(format!(
            "No order {hash} was signed here. `uniswap_get_order_status` lists the open ones."
        ))
    })
}

/// The account's orders on the view's chain that can still be filled.
async fn open(ctx: &ToolContext, view: &View, account: Address) -> Result<Vec<Signed>> {
    let mut orders = ctx.service::<OrderBook>()?.unclosed(view.now()).await?;
    orders.retain(|signed| signed.is_of(account, view.spec().id));
    let spent = try_join_all(orders.iter().map(|signed| signed.order.is_spent(view))).await?;
    Ok(orders.into_iter().zip(spent).filter(|(_, spent)| !spent).map(|(open, _)| open).collect())
}

/// What Permit2 may take of a token, for all of the account's orders together.
async fn approved(view: &View, token: Address, owner: Address) -> Result<U256> {
    use bardo_tools_runtime::chain::erc20::IERC20::allowanceCall;
    view.read(token, allowanceCall { owner, spender: view.spec().contract("permit2")? }).await
}
