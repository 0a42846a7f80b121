//! A position source that only this test binary links. No portfolio tool knows of it.

use std::sync::Arc;

use bardo_tools::AllowKind;
use bardo_tools::plan::{Probe, Quantity};
use bardo_tools::prelude::*;
use bardo_tools::runtime::positions::{
    BoxFuture, Found, Handle, POSITION_SOURCES, Part, Position, PositionSource, Stressed,
};
use bardo_tools::runtime::rehearsal::signed;

use crate::support::World;
use crate::vault::dollars;

/// Empty on every chain but those of these tests.
const BANK: Address = Address::repeat_byte(0xba);
const ETHER: U256 = U256::from_limbs([10_u64.pow(18), 0, 0, 0]);

sol! {
    function loans(address owner) external view returns (uint256 collateral, uint256 debt, bool unreadable);
    function set(address owner, uint256 collateral, uint256 debt, bool unreadable) external;
    function close() external;
    function give(address to) external;
}

#[linkme::distributed_slice(POSITION_SOURCES)]
static SOURCE: PositionSource =
    PositionSource { protocol: "bank", find: |_, view, owner| Box::pin(find(view, owner)) };

/// Gives the wallet a loan of so many USDC against 1 WETH.
pub(super) async fn lend(world: &World, debt: u64) {
    const SOURCES: &[(&str, &str)] = &[("Bank.sol", include_str!("Bank.sol"))];
    let (admin, tokens) = (world.devnet.admin(), ["WETH", "USDC"].map(|it| world.devnet.token(it)));
    let mut code = bardo_tools_devnet::compile("Bank", SOURCES).await.unwrap();
    code.extend(tokens.into_iter().flat_map(|token| token.into_word()));
    let deployed = admin.deploy("Bank", code).await.unwrap();
    let code: Bytes = admin.request("eth_getCode", (deployed, "latest")).await.unwrap();
    admin.command("anvil_setCode", (BANK, code)).await.unwrap();
    admin.fund(tokens[0], &[BANK], ETHER).await.unwrap();
    world.allow(AllowKind::Venue, BANK).await;
    edit(world, debt, false).await;
}

pub(super) async fn edit(world: &World, debt: u64, unreadable: bool) {
    let call =
        setCall { owner: world.address(), collateral: ETHER, debt: dollars(debt), unreadable };
    world.devnet.admin().execute(BANK, call).await.unwrap();
}

async fn find(view: &View, owner: Address) -> Result<Found> {
    let found = view.try_read(BANK, loansCall { owner }).await?;
    let Some(found) = found.filter(|loan| !loan.collateral.is_zero()) else {
        return Ok(Found::default());
    };
    if found.unreadable {
        return Err(Code::INTERNAL.error("The bank is closed."));
    }
    let part = async |symbol: &str, raw| {
        let token = view.token(&symbol.parse()?).await?;
        Result::<_>::Ok(Part { amount: token.amount(raw), token })
    };
    let loan = Loan {
        collateral: part("WETH", found.collateral).await?,
        debt: part("USDC", found.debt).await?,
    };
    let position = Position {
        protocol: SOURCE.protocol,
        id: "7".into(),
        label: "a loan".into(),
        venue: BANK.into(),
        assets: vec![loan.collateral.clone()],
        unclaimed: Vec::new(),
        debts: vec![loan.debt.clone()],
        health_factor: loan.health(1_u32.into()),
        in_range: None,
        receipt_token: None,
        handle: Arc::new(loan),
    };
    Ok(Found { positions: vec![position], ..Found::default() })
}

#[derive(Debug)]
struct Loan {
    collateral: Part,
    debt: Part,
}

impl Loan {
    /// The bank lends up to 2,400 against an ether of 3,000.
    fn health(&self, factor: Decimal) -> Option<Decimal> {
        (factor * 2_400_u32.into()).checked_div(&self.debt.amount.to_decimal())
    }

    fn holds(&self, owner: Address, gains: bool) -> Effect {
        let size = signed(self.collateral.amount.raw);
        Effect::Holds {
            probe: Probe::new("the collateral", BANK, &loansCall { owner }, 0),
            token: *self.collateral.token.address,
            at_least: if gains { size } else { -size },
        }
    }
}

impl Handle for Loan {
    fn exit<'a>(
        &'a self,
        _: &'a ToolContext,
        _: &'a View,
        plan: Plan,
        _: Bps,
    ) -> BoxFuture<'a, Result<Plan>> {
        let (owner, token, debt) = (plan.wallet, *self.debt.token.address, self.debt.amount.raw);
        let probe = Probe::new("the debt", BANK, &loansCall { owner }, 1);
        let plan = plan
            .step(
                Step::new("Repay", Call::new(BANK, &closeCall {}))
                    .draws(Draw::exactly(token, debt)),
            )
            .spends(token, debt)
            .receives(*self.collateral.token.address, self.collateral.amount.raw)
            .effect(Effect::Owes { probe, token, at_most: -signed(debt) })
            .effect(self.holds(owner, false));
        Box::pin(async { Ok(plan) })
    }

    fn transfer(&self, plan: Plan, to: Address) -> Result<Plan> {
        let (from, step) = (plan.wallet, Step::new("Give", Call::new(BANK, &giveCall { to })));
        let plan = plan.step(step).pays(to, *self.collateral.token.address, U256::ZERO);
        Ok(plan.effect(self.holds(from, false)).effect(self.holds(to, true)))
    }

    fn stressed(&self, factor: &dyn Fn(Address) -> Decimal) -> Option<Stressed> {
        let (token, raw) = (*self.collateral.token.address, self.collateral.amount.raw);
        Some(Stressed {
            assets: vec![Quantity { token, raw }],
            health_factor: self.health(factor(token)),
        })
    }
}
