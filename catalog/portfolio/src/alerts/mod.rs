//! Thresholds on prices, ranges and health, kept in the store and checked on request.

mod check;
mod store;

use bardo_tools::text::{echo, is_name};
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::{positions, price};
use serde::{Deserialize, Serialize};

pub use self::check::{AlertState, Checked};
use crate::transfer::{PositionId, choose};

const NO_ALERT: Code = Code::new("DATA_NO_ALERT");

/// What an alert watches for.
#[input]
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum AlertKind {
    /// A token's USD price is over the threshold.
    PriceAbove,
    /// A token's USD price is under the threshold.
    PriceBelow,
    /// Concentrated liquidity earns no fees.
    OutOfRange,
    /// A loan's health factor is under the threshold.
    HealthBelow,
}

/// An alert's condition.
#[output]
#[derive(Deserialize)]
pub struct Rule {
    /// What it watches for.
    pub kind: AlertKind,
    /// The chain's id.
    pub chain_id: u64,
    /// The price in USD, or the health factor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<Decimal>,
    /// The token whose price it watches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<Addr>,
    /// The account whose positions it watches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<Addr>,
    /// The protocol of the one position that it watches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<String>,
    /// That position's id. Without one it watches all, later ones too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<String>,
}

/// A stored alert.
#[output]
pub struct Alert {
    /// Its id.
    pub alert_id: String,
    /// Its condition.
    #[serde(flatten)]
    pub rule: Rule,
}

/// Store an alert on a token's price, on liquidity leaving its range, or on a loan's health. Nothing
/// is pushed: `safety_check_alerts` says which hold. Setting the same one again changes nothing.
#[tool(
    category = Safety,
    write = local,
    timeout = 120,
    keywords = ["notify", "watch", "threshold", "warn"],
    example = { "kind": "price_below", "token": "WETH", "threshold": "2500" },
)]
pub async fn safety_set_alert(
    ctx: &ToolContext,
    /// What to watch for.
    kind: AlertKind,
    /// The price in USD, or the health factor. `out_of_range` takes none.
    threshold: Option<Decimal>,
    /// For a price: the token, as a listed symbol or an address.
    token: Option<TokenRef>,
    /// For range or health: one position's `id`. The default is all of the wallet's, later ones too.
    position: Option<PositionId>,
    /// That position's `protocol`. Needed only if two positions have that id.
    protocol: Option<String>,
    chain: Option<ChainRef>,
) -> Result<Alert> {
    let invalid = |message: &str| Err(Code::INVALID_ARGUMENT.error(message));
    let is_price = matches!(kind, AlertKind::PriceAbove | AlertKind::PriceBelow);
    if (kind == AlertKind::OutOfRange) != threshold.is_none()
        || threshold == Some(Decimal::default())
    {
        return invalid("`out_of_range` takes no `threshold`, and every other kind one above 0.");
    }
    if is_price != token.is_some() || is_price && position.is_some() {
        return invalid("A price alert takes a `token`. The other kinds may take a `position`.");
    }
    if protocol.is_some() && position.is_none() {
        return invalid("`protocol` goes with a `position`.");
    }

    let view = ctx.view(chain).await?;
    let chain_id = view.spec().id;
    let mut rule = Rule {
        kind,
        chain_id,
        threshold,
        token: None,
        account: None,
        protocol: None,
        position: None,
    };
    if let Some(token) = token {
        let token = view.token(&token).await?;
        // One that has no price could never go off.
        price::usd(ctx, &view, &token).await?;
        rule.token = Some(token.address);
    } else {
        rule.account = Some(ctx.wallet()?.into());
    }
    if let Some(PositionId(id)) = position {
        let (all, searched) = positions::of_account(ctx, &view, ctx.wallet()?).await;
        let found = choose(&all, &searched, protocol.as_deref(), &id)?;
        match kind {
            AlertKind::OutOfRange if found.in_range.is_none() => {
                return invalid("That position has no range.");
            }
            AlertKind::HealthBelow if found.debts.is_empty() => {
                return invalid("That position is no loan.");
            }
            _ => {
                (rule.protocol, rule.position) =
                    (Some(found.protocol.into()), Some(found.id.clone()))
            }
        }
    }
    store::add(ctx.service()?, rule).await
}

/// The stored alerts as they stand.
#[output]
pub struct Alerts {
    /// How many hold now.
    pub triggered: usize,
    /// How many could not be checked.
    pub unknown: usize,
    /// All of them, the triggered first.
    pub alerts: Vec<Checked>,
}

/// List the stored alerts, and say which hold now. An alert stays until it is cleared.
#[tool(category = Safety, write = false, timeout = 120, keywords = ["triggered", "notifications"])]
pub async fn safety_check_alerts(ctx: &ToolContext) -> Result<Alerts> {
    let alerts = check::all(ctx, store::all(ctx.service()?).await?).await;
    let count = |state| alerts.iter().filter(|alert| alert.state == state).count();
    Ok(Alerts {
        triggered: count(AlertState::Triggered),
        unknown: count(AlertState::Unknown),
        alerts,
    })
}

/// Remove a stored alert, and return it.
#[tool(category = Safety, write = local, keywords = ["delete"], example = { "alert_id": "alert_0123456789abcdef" })]
pub async fn safety_clear_alert(
    ctx: &ToolContext,
    /// Its id, from `safety_check_alerts`.
    alert_id: String,
) -> Result<Alert> {
    let mut all = store::all(ctx.service()?).await?.into_iter();
    let alert = all.find(|alert| is_name(&alert_id, &alert.alert_id)).ok_or_else(|| {
        NO_ALERT.error(format!(
            "There is no alert {}. `safety_check_alerts` lists them.",
            echo(&alert_id)
        ))
    })?;
    store::remove(ctx.service()?, &alert.alert_id).await?;
    Ok(alert)
}
