//! Places orders.

use alloy_sol_types::SolValue;
use bardo_tools::plan::{self, Header, Intent, Order, Quantity};
use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::math::Exact;
use bardo_tools_uniswap::route::Trade;
use bardo_tools_uniswap::swapping::allowed_route;

use super::uniswapx::{
    DutchOutput, ExclusiveDutchOrder, LONGEST_ORDER_SECONDS, OrderInfo, REACTOR,
};

/// Less leaves no time to commit, approve and fill.
const SHORTEST_ORDER_SECONDS: u32 = 120;
/// The order service takes no Dutch order that lasts longer.
const LONGEST_DUTCH_SECONDS: u32 = 24 * 3600;

/// Sell a token through a signed UniswapX order, whose price falls from the best Uniswap quote to
/// a floor until a filler takes it. The filler pays the swap's gas. It may never be filled: follow
/// it with `uniswap_get_order_status`.
#[tool(
    category = Trading,
    write = true,
    keywords = ["dutch auction", "gasless swap", "intent", "mev protection"],
    example = { "token_in": "USDC", "token_out": "WETH", "amount": "500" },
)]
pub async fn uniswap_submit_uniswapx_order(
    ctx: &ToolContext,
    /// Token to sell: symbol or address. Wrap the native coin first.
    token_in: TokenRef,
    /// Token to buy: symbol or address. ETH is the native coin, WETH the token.
    token_out: TokenRef,
    /// How much to sell, in whole tokens, such as "1.5", or "max".
    amount: AmountOrMax,
    chain: Option<ChainRef>,
    /// How far below the quote the floor is, in basis points.
    #[default(50)]
    slippage_bps: Bps,
    /// How long it can be filled, from 120 to 86400. It reaches its floor half-way.
    #[default(600)]
    expiry_seconds: u32,
    /// Who gets what is bought. The default is the wallet; the owner must have allowed any other.
    recipient: Option<Addr>,
) -> Result<Intent> {
    let (view, header) = ctx.header(chain).await?;
    let lifetime = lifetime(expiry_seconds, LONGEST_DUTCH_SECONDS)?;
    let sale = Sale::of(&view, header.wallet, [&token_in, &token_out], &amount).await?;
    let Sale { sold: token_in, bought: token_out, amount, .. } = &sale;
    let trade = Trade { token_in, token_out, exact: Exact::Input, amount: amount.raw };
    let route = allowed_route(ctx, &view, &trade).await?;
    let (quoted, floor) = (U256::from(route.amount_out()), route.limit(slippage_bps));
    let trade = plan::Trade {
        sold: Quantity { token: *token_in.address, raw: amount.raw },
        bought: Quantity { token: *token_out.address, raw: quoted },
        slippage: slippage_bps,
        price_impact: route.price_impact,
    };
    Ok(sale.offer(header, &view, Some(trade), [quoted, floor], lifetime, ctx.account(recipient)?))
}

/// Sell a token at a fixed price or better, through a signed UniswapX order that waits for up to a
/// week. The tokens stay in the wallet until a filler takes all of them.
#[tool(
    category = Trading,
    write = true,
    keywords = ["take profit", "buy the dip", "target price", "resting order"],
    example = { "token_in": "WETH", "token_out": "USDC", "amount": "0.5", "min_amount_out": "1750" },
)]
pub async fn uniswap_submit_limit_order(
    ctx: &ToolContext,
    /// Token to sell: symbol or address. Wrap the native coin first.
    token_in: TokenRef,
    /// Token to buy: symbol or address. ETH is the native coin, WETH the token.
    token_out: TokenRef,
    /// How much to sell, in whole tokens, such as "1.5", or "max".
    amount: AmountOrMax,
    /// What all of that must buy, in whole tokens: the amount times the limit price.
    min_amount_out: AmountInput,
    chain: Option<ChainRef>,
    /// How long it can be filled, from 120 to 604800.
    #[default(86400)]
    expiry_seconds: u32,
    /// Who gets what is bought. The default is the wallet; the owner must have allowed any other.
    recipient: Option<Addr>,
) -> Result<Intent> {
    let (view, header) = ctx.header(chain).await?;
    let lifetime = lifetime(expiry_seconds, LONGEST_ORDER_SECONDS)?;
    let sale = Sale::of(&view, header.wallet, [&token_in, &token_out], &amount).await?;
    let floor = min_amount_out.of(&sale.bought)?.raw;
    Ok(sale.offer(header, &view, None, [floor, floor], lifetime, ctx.account(recipient)?))
}

fn lifetime(seconds: u32, longest: u32) -> Result<u64> {
    if !(SHORTEST_ORDER_SECONDS..=longest).contains(&seconds) {
        let message = format!("`expiry_seconds` is from {SHORTEST_ORDER_SECONDS} to {longest}.");
        return Err(Code::INVALID_ARGUMENT.error(message));
    }
    Ok(seconds.into())
}

struct Sale {
    reactor: Address,
    sold: Token,
    bought: Token,
    amount: Amount,
}

impl Sale {
    async fn of(
        view: &View,
        wallet: Address,
        pair: [&TokenRef; 2],
        amount: &AmountOrMax,
    ) -> Result<Self> {
        let reactor = view.spec().contract(REACTOR)?;
        let (sold, bought) = try_join!(view.token(pair[0]), view.token(pair[1]))?;
        if sold.is_native() {
            return Err(Code::INVALID_ARGUMENT
                .error("An order cannot sell the native coin. Call `uniswap_wrap_native` first."));
        } else if sold.address == view.spec().as_erc20(&bought).address {
            return Err(Code::INVALID_ARGUMENT.error("`token_in` and `token_out` are the same."));
        }
        let amount = view.spendable(&sold, wallet, amount).await?;
        Ok(Self { reactor, sold, bought, amount })
    }

    /// An order that asks `first` at first, and `floor` from half-way through its life.
    fn offer(
        &self,
        header: Header,
        view: &View,
        quoted: Option<plan::Trade>,
        [first, floor]: [U256; 2],
        lifetime: u64,
        recipient: Address,
    ) -> Intent {
        let Self { reactor, sold, bought, amount } = self;
        let (now, expires_at) = (view.now(), view.now() + lifetime);
        let order = ExclusiveDutchOrder {
            info: OrderInfo {
                reactor: *reactor,
                swapper: header.wallet,
                // Permit2's nonces are unordered, so a random one needs no agreement with anybody.
                nonce: U256::from_be_bytes(rand::random::<[u8; 32]>()),
                deadline: U256::from(expires_at),
                additionalValidationContract: Address::ZERO,
                additionalValidationData: Bytes::new(),
            },
            decayStartTime: U256::from(now),
            decayEndTime: U256::from(now + lifetime / 2),
            exclusiveFiller: Address::ZERO,
            exclusivityOverrideBps: U256::ZERO,
            inputToken: *sold.address,
            inputStartAmount: amount.raw,
            inputEndAmount: amount.raw,
            outputs: vec![DutchOutput {
                token: *bought.address,
                startAmount: first,
                endAmount: floor,
                recipient,
            }],
        };
        let least = bought.amount(floor);
        let summary =
            format!("Offer {amount} {sold} for at least {least} {bought}, for {lifetime} s");
        let declared = Order {
            encoded: order.abi_encode().into(),
            sells: Quantity { token: *sold.address, raw: amount.raw },
            buys: Quantity { token: *bought.address, raw: floor },
            recipient,
            expires_at,
        };
        header.summary(summary).places(declared, quoted)
    }
}
