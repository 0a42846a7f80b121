//! Orders and bridge deposits, which settle beyond the rehearsal's sight.
//!
//! Each is decoded from the very bytes that will be signed, and held field by field to what its
//! plan declares. The allowlists, the reference price and the budget then judge the declaration.

use std::fmt::Display;

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use bardo_tools_core::plan::{Crossing, Order, OtherChange};
use bardo_tools_core::{ChainRef, Code, Decimal, Error, Result, Token, ToolContext};
use bardo_tools_runtime::across::{self, SPOKE_POOL, depositV3Call};
use bardo_tools_runtime::uniswapx::{ExclusiveDutchOrder, REACTOR};
use bardo_tools_runtime::{ChainAccess, ChainSpec};
use futures_util::try_join;

use super::Case;
use super::prices::in_bps;
use crate::config::Limit;
use crate::write::AllowKind::Recipient;
use crate::write::script::Actor;

const CANNOT_SIGN: Code = Code::new("WALLET_CANNOT_SIGN_ORDERS");

const LONGEST_ORDER_SECONDS: u64 = 7 * 24 * 3600;
/// A deposit that nobody fills is locked until its fill deadline.
const LONGEST_FILL_SECONDS: u64 = 6 * 3600;

/// Refuses an order or a deposit that is not as declared, or describes it for the preview.
pub(super) async fn check(ctx: &ToolContext, case: Case<'_>) -> Result<Option<OtherChange>> {
    let (what, after) = match (&case.plan.order, &case.plan.crossing) {
        (None, None) => return Ok(None),
        (Some(order), None) => check_order(case, order).await?,
        (None, Some(crossing)) => check_deposit(ctx, case, crossing).await?,
        _ => return Err(malformed()),
    };
    Ok(Some(OtherChange { what, before: "none".into(), after }))
}

async fn check_order(case: Case<'_>, declared: &Order) -> Result<(String, String)> {
    let Case { plan, view, policy, actor, .. } = case;
    let &Order { sells, buys, recipient, expires_at, .. } = declared;
    let is_alone = plan.steps.is_empty() && plan.approvals.is_empty() && plan.effects.is_empty();
    if !is_alone || plan.replaces.is_some() || !plan.releases.is_empty() {
        return Err(malformed());
    }
    let order = ExclusiveDutchOrder::decode(&declared.encoded)?;
    let (info, field) = (&order.info, Fields("order"));
    field.is("reactor", info.reactor, view.spec().contract(REACTOR)?)?;
    field.is("swapper", info.swapper, plan.wallet)?;
    field.is("deadline", info.deadline, U256::from(expires_at))?;
    field.within("deadline", expires_at, plan.deadline, view.now() + LONGEST_ORDER_SECONDS)?;
    let validator = info.additionalValidationContract;
    field.is("additionalValidationContract", validator, Address::ZERO)?;
    field.is("exclusiveFiller", order.exclusiveFiller, Address::ZERO)?;
    field.is("inputToken", order.inputToken, sells.token)?;
    field.is("inputStartAmount", order.inputStartAmount, sells.raw)?;
    field.is("inputEndAmount", order.inputEndAmount, sells.raw)?;
    field.within("decayEndTime", order.decayEndTime, order.decayStartTime, info.deadline)?;
    field.is("outputs.length", order.outputs.len(), 1)?;
    let output = &order.outputs[0];
    field.is("outputs.token", output.token, buys.token)?;
    field.is("outputs.recipient", output.recipient, recipient)?;
    field.within(
        "outputs.endAmount",
        output.endAmount,
        buys.raw.max(U256::ONE),
        output.startAmount,
    )?;
    // One unit is what rounding a floor down adds.
    let decay = (output.startAmount - output.endAmount).saturating_sub(U256::ONE);
    if let Some(bps) = in_bps(&Decimal::scaled(decay, 0), &Decimal::scaled(output.startAmount, 0)) {
        let what = "The order's decay, in basis points, is";
        policy.within(Limit::MaxSlippageBps, &bps.round(0), what)?;
    }

    let (sold, bought, held, code) = try_join!(
        view.token_at(sells.token),
        view.token_at(buys.token),
        view.raw_balance(sells.token, plan.wallet),
        view.code(plan.wallet),
    )?;
    let cannot = |why| Err(CANNOT_SIGN.error(format!("{why} Use `uniswap_execute_swap`.")));
    match actor {
        Actor::Other(_) => return cannot("An order is a signature: it has no unsigned preview."),
        _ if actor.sender() != plan.wallet => {
            return cannot(
                "A delegation's session key cannot sign orders for the owner's account.",
            );
        }
        _ if !code.is_empty() => {
            return cannot("The wallet has code, so Permit2 would not take its key's signature.");
        }
        _ => view.spec().uniswapx_api.check_configured()?,
    }
    let (amount, floor) = (sold.amount(sells.raw), bought.amount(output.endAmount));
    if held < amount.raw {
        let held = sold.amount(held);
        return Err(Code::INSUFFICIENT_BALANCE
            .error(format!("The order sells {amount} {sold}, but the wallet has {held}.")));
    }
    let terms = format!("sells {amount} {sold} for at least {floor} {bought}, paid to {recipient}");
    Ok((format!("order {}", order.hash()), format!("{terms}, until {expires_at}")))
}

async fn check_deposit(
    ctx: &ToolContext,
    case: Case<'_>,
    &Crossing { to_chain, recipient, sends, at_least }: &Crossing,
) -> Result<(String, String)> {
    let Case { plan, view, .. } = case;
    let [step] = &plan.steps[..] else { return Err(malformed()) };
    let deposit = depositV3Call::abi_decode(&step.call.data).ok();
    let deposit =
        deposit.filter(|read| step.fills.is_empty() && read.abi_encode() == step.call.data[..]);
    let deposit = deposit.filter(|_| step.permitted.is_none()).ok_or_else(malformed)?;

    let (near, far) = (view.spec(), ctx.chain(Some(ChainRef::Id(to_chain)))?.spec());
    let token = view.token_at(sends.token).await?;
    let arrives = across::counterpart(near, &token, far)?;
    let in_far_units = |raw| token.amount(raw).to_decimal().to_units(arrives.decimals);
    let (least, most) =
        in_far_units(at_least).zip(in_far_units(sends.raw)).ok_or_else(malformed)?;
    let coin = if sends.token == Token::NATIVE { sends.raw } else { U256::ZERO };

    let field = Fields("deposit");
    field.is("spokePool", step.call.to, near.contract(SPOKE_POOL)?)?;
    field.is("value", step.call.value, coin)?;
    // A refund goes to the depositor, who may also change the recipient.
    field.is("depositor", deposit.depositor, plan.wallet)?;
    field.is("recipient", deposit.recipient, recipient)?;
    field.is("destinationChainId", deposit.destinationChainId, U256::from(to_chain))?;
    field.is("inputToken", deposit.inputToken, *near.as_erc20(&token).address)?;
    field.is("inputAmount", deposit.inputAmount, sends.raw)?;
    field.is("outputToken", deposit.outputToken, *arrives.address)?;
    field.within("outputAmount", deposit.outputAmount, least.max(U256::ONE), most)?;
    let latest = view.now() + LONGEST_FILL_SECONDS;
    field.within("fillDeadline", deposit.fillDeadline.into(), plan.deadline, latest)?;
    field.is("exclusiveRelayer", deposit.exclusiveRelayer, Address::ZERO)?;
    field.is("message.length", deposit.message.len(), 0)?;
    check_far_recipient(case, far, recipient).await?;

    let (amount, by) = (arrives.amount(deposit.outputAmount), deposit.fillDeadline);
    Ok((format!("payment on {}", far.name), format!("{amount} {arrives} to {recipient}, by {by}")))
}

/// A key has the same address on every chain. A smart account may not exist on the far one.
async fn check_far_recipient(case: Case<'_>, far: &ChainSpec, recipient: Address) -> Result<()> {
    let Case { plan, view, policy, actor, .. } = case;
    if recipient != plan.wallet {
        return policy.require(Recipient, far, recipient);
    }
    let is_a_key = match actor {
        Actor::Own(custody) => custody.sender() == recipient,
        Actor::Other(_) => view.code(recipient).await?.is_empty(),
    };
    if is_a_key || policy.allows(Recipient, far, recipient) {
        return Ok(());
    }
    let chain = &far.name;
    Err(Code::RECIPIENT_NOT_ALLOWED.error(format!(
        "{recipient} is a smart account, which may not exist on {chain}. If the owner controls it \
         there, they can say so with `golem-tools allow recipient {recipient} --chain {chain}`."
    )))
}

/// The fields of the thing that it names.
struct Fields(&'static str);

impl Fields {
    fn is<T: PartialEq + Display>(&self, name: &str, found: T, due: T) -> Result<()> {
        if found == due { Ok(()) } else { Err(self.refuse(name, found, due)) }
    }

    fn within<T: PartialOrd + Display>(
        &self,
        name: &str,
        found: T,
        least: T,
        most: T,
    ) -> Result<()> {
        if least <= found && found <= most {
            return Ok(());
        }
        Err(self.refuse(name, found, format!("from {least} to {most}")))
    }

    fn refuse(&self, name: &str, found: impl Display, due: impl Display) -> Error {
        let of = self.0;
        Code::FIELD_MISMATCH
            .error(format!("The {of}'s `{name}` is {found}, where it must be {due}."))
    }
}

fn malformed() -> Error {
    Code::INTERNAL.error("A plan with an order or a deposit must hold that and nothing else.")
}
