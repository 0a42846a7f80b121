//! The four ways in and out of a vault: sized within its limits, and added to a plan.

use bardo_tools::plan::Fill;
use bardo_tools_runtime::prelude::*;

use crate::vault::Stake;
use crate::{Vault, abi};

const OVER_LIMIT: Code = Code::new("VALIDATION_VAULT_LIMIT");

/// A vault's yield fills its cap too. In five minutes at 100% a year, that is one part in this many.
const ACCRUAL: u64 = 100_000;
/// Where `deposit` has its amount: after the selector.
const AMOUNT_AT: usize = 4;

/// One of a vault's four operations.
#[input]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// Pay an exact amount of the asset.
    Deposit,
    /// Get an exact number of shares.
    Mint,
    /// Get an exact amount of the asset.
    Withdraw,
    /// Give back an exact number of shares.
    Redeem,
}

impl Operation {
    /// The token whose amount the caller fixes.
    pub(crate) fn unit(self, vault: &Vault) -> &Token {
        match self {
            Self::Deposit | Self::Withdraw => &vault.asset,
            Self::Mint | Self::Redeem => &vault.share,
        }
    }

    /// The most that the vault allows an account, in that token.
    pub(crate) async fn limit(self, view: &View, vault: &Vault, owner: Address) -> Result<U256> {
        let at = vault.address();
        match self {
            Self::Deposit => view.read(at, abi::maxDepositCall { receiver: owner }).await,
            Self::Mint => view.read(at, abi::maxMintCall { receiver: owner }).await,
            Self::Withdraw => view.read(at, abi::maxWithdrawCall { owner }).await,
            Self::Redeem => view.read(at, abi::maxRedeemCall { owner }).await,
        }
    }

    /// What the vault says that it would exchange for `raw` of that token.
    pub(crate) async fn quote(self, view: &View, vault: &Vault, raw: U256) -> Result<Move> {
        let at = vault.address();
        let (assets, shares) = match self {
            Self::Deposit => (raw, view.read(at, abi::previewDepositCall { assets: raw }).await?),
            Self::Mint => (view.read(at, abi::previewMintCall { shares: raw }).await?, raw),
            Self::Withdraw => (raw, view.read(at, abi::previewWithdrawCall { assets: raw }).await?),
            Self::Redeem => (view.read(at, abi::previewRedeemCall { shares: raw }).await?, raw),
        };
        Ok(Move { operation: self, vault: vault.clone(), assets, shares, rest: None })
    }
}

/// An operation with both of its amounts, as the vault quotes them now.
#[derive(Debug)]
pub(crate) struct Move {
    pub(crate) operation: Operation,
    pub(crate) vault: Vault,
    pub(crate) assets: U256,
    pub(crate) shares: U256,
    /// The assets that `"max"` leaves in, because the vault holds them back.
    rest: Option<U256>,
}

impl Move {
    /// What a caller asked for, if the vault allows it.
    pub(crate) async fn sized(
        view: &View,
        vault: &Vault,
        owner: Address,
        operation: Operation,
        amount: &AmountOrMax,
        slippage: Bps,
    ) -> Result<Self> {
        let raw = match (amount, operation) {
            (AmountOrMax::Exact(amount), _) => amount.of(operation.unit(vault))?.raw,
            (_, Operation::Withdraw | Operation::Redeem) => {
                return Self::all_out(view, vault, owner).await;
            }
            (_, Operation::Deposit) => most_in(view, vault, owner).await?,
            (_, Operation::Mint) => {
                let assets = slippage.below(most_in(view, vault, owner).await?);
                Operation::Deposit.quote(view, vault, assets).await?.shares
            }
        };
        Self::exactly(view, vault, owner, operation, raw).await
    }

    pub(crate) async fn exactly(
        view: &View,
        vault: &Vault,
        owner: Address,
        operation: Operation,
        raw: U256,
    ) -> Result<Self> {
        let (limit, quoted) =
            join!(operation.limit(view, vault, owner), operation.quote(view, vault, raw));
        let (limit, unit) = (limit?, operation.unit(vault));
        if raw > limit || limit.is_zero() {
            let what = if unit == &vault.share { "shares".into() } else { unit.to_string() };
            return Err(OVER_LIMIT.error(format!(
                "Vault {} lets {owner} {} at most {} {what} now. Use less, or \"max\".",
                vault.share,
                format!("{operation:?}").to_lowercase(),
                unit.amount(limit),
            )));
        }
        let quoted = quoted?;
        if quoted.assets.is_zero() || quoted.shares.is_zero() {
            return Err(Code::AMOUNT_TOO_SMALL.error(format!(
                "In vault {} this amount rounds to nothing. See `vault_check_safety`.",
                vault.share
            )));
        }
        Ok(quoted)
    }

    /// All that can come out. As the vault accrues, a stake keeps its number of shares, and a limit
    /// on liquidity keeps its amount of assets: so each is asked for in the unit that stays put.
    pub(crate) async fn all_out(view: &View, vault: &Vault, owner: Address) -> Result<Self> {
        let stake = vault.stake(view, owner).await?;
        let Stake { shares, assets, max_withdraw, max_redeem } = stake;
        if shares.is_zero() {
            return Err(Code::INSUFFICIENT_BALANCE
                .error(format!("{owner} has no shares of {}.", vault.share)));
        }
        if max_withdraw.is_zero() && max_redeem.is_zero() {
            return Err(OVER_LIMIT.error(format!("Vault {} lets nothing out now.", vault.share)));
        }
        let (operation, raw) = match stake.is_limited() && !max_withdraw.is_zero() {
            true => (Operation::Withdraw, max_withdraw),
            false => (Operation::Redeem, max_redeem),
        };
        let out = Self::exactly(view, vault, owner, operation, raw).await?;
        Ok(Self { rest: stake.is_limited().then(|| assets.saturating_sub(out.assets)), ..out })
    }

    /// Adds the step, and bounds the amount that the vault decides at `slippage` from its quote.
    pub(crate) fn add_to(&self, plan: Plan, slippage: Bps) -> Plan {
        let Self { assets, shares, .. } = *self;
        let (vault, asset) = (self.vault.address(), *self.vault.asset.address);
        let (step, most) = (self.step(plan.wallet), slippage.above(assets));
        match self.operation {
            Operation::Deposit => (plan.step(step.draws(Draw::exactly(asset, assets))))
                .spends(asset, assets)
                .receives(vault, slippage.below(shares)),
            Operation::Mint => (plan.step(step.draws(Draw::up_to(asset, most))))
                .spends(asset, most)
                .receives(vault, shares),
            Operation::Withdraw => {
                plan.step(step).spends(vault, slippage.above(shares)).receives(asset, assets)
            }
            Operation::Redeem => {
                plan.step(step).spends(vault, shares).receives(asset, slippage.below(assets))
            }
        }
    }

    /// Adds this deposit, but of whatever the plan's earlier steps really bring in.
    pub(crate) fn add_with_proceeds(&self, plan: Plan, slippage: Bps) -> Plan {
        let (token, at_most) = (*self.vault.asset.address, slippage.above(self.assets));
        let step = self.step(plan.wallet).draws(Draw::up_to(token, at_most));
        plan.step(step.fill(Fill { at: AMOUNT_AT, token, at_most }))
            .spends(token, at_most)
            .receives(self.vault.address(), slippage.below(self.shares))
    }

    /// The call, for an account on its own behalf.
    pub(crate) fn call(&self, owner: Address) -> Call {
        let (Self { assets, shares, .. }, receiver, at) = (self, owner, self.vault.address());
        let (assets, shares) = (*assets, *shares);
        match self.operation {
            Operation::Deposit => Call::new(at, &abi::depositCall { assets, receiver }),
            Operation::Mint => Call::new(at, &abi::mintCall { shares, receiver }),
            Operation::Withdraw => Call::new(at, &abi::withdrawCall { assets, receiver, owner }),
            Operation::Redeem => Call::new(at, &abi::redeemCall { shares, receiver, owner }),
        }
    }

    fn step(&self, owner: Address) -> Step {
        Step::new(self.to_string(), self.call(owner))
    }
}

impl std::fmt::Display for Move {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Vault { share, asset } = &self.vault;
        let (assets, shares) = (asset.amount(self.assets), share.amount(self.shares));
        match self.operation {
            Operation::Deposit => write!(f, "Deposit {assets} {asset} in vault {share}"),
            Operation::Mint => {
                write!(f, "Mint {shares} shares of vault {share} for about {assets} {asset}")
            }
            Operation::Withdraw => write!(f, "Withdraw {assets} {asset} from vault {share}"),
            Operation::Redeem => {
                write!(f, "Redeem {shares} shares of vault {share} for about {assets} {asset}")
            }
        }?;
        let rest = self.rest.map(|rest| asset.amount(rest));
        rest.map_or(Ok(()), |rest| write!(f, " (it holds back {rest} {asset} for now)"))
    }
}

/// The account's balance of the asset, as far as the vault has room.
async fn most_in(view: &View, vault: &Vault, owner: Address) -> Result<U256> {
    let (balance, room, totals) = try_join!(
        view.spendable(&vault.asset, owner, &AmountOrMax::Max),
        Operation::Deposit.limit(view, vault, owner),
        vault.totals(view),
    )?;
    Ok(balance.raw.min(room.saturating_sub(totals.assets / U256::from(ACCRUAL))))
}
