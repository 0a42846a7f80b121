//! Holds alerts against the chains. What cannot be read is never reported as fine.

use std::collections::BTreeMap;

use bardo_tools_runtime::positions::{self, Position, Searched};
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::price::{self, Price};

use super::{Alert, AlertKind, Rule};
use crate::PositionName;
use crate::book::has_unknown_health;
use crate::transfer::choose;

/// One alert as it stands.
#[output]
pub struct Checked {
    /// The alert.
    #[serde(flatten)]
    pub alert: Alert,
    /// Whether its condition holds now.
    pub state: AlertState,
    /// The token's price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    /// The positions that set it off.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub positions: Vec<PositionName>,
    /// Protocols in which a position may have been missed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Searched>,
    /// Why its state is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// Whether an alert's condition holds.
#[output]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AlertState {
    /// It does.
    Triggered,
    /// What it watches could not be read.
    Unknown,
    /// It does not.
    Quiet,
}

/// An account's positions, and how far they were searched.
type Held = (Vec<Position>, Vec<Searched>);

/// All of them, with one view and one search for each chain and account.
pub(super) async fn all(ctx: &ToolContext, alerts: Vec<Alert>) -> Vec<Checked> {
    let mut groups = BTreeMap::<_, Vec<Alert>>::new();
    for alert in alerts {
        groups.entry((alert.rule.chain_id, alert.rule.account)).or_default().push(alert);
    }
    let groups =
        groups.into_iter().map(|((chain, account), alerts)| group(ctx, chain, account, alerts));
    let mut checked: Vec<_> = join_all(groups).await.into_iter().flatten().collect();
    checked.sort_by_key(|it| it.state);
    checked
}

async fn group(
    ctx: &ToolContext,
    chain: u64,
    account: Option<Addr>,
    alerts: Vec<Alert>,
) -> Vec<Checked> {
    let view = &ctx.view(Some(ChainRef::Id(chain))).await;
    let held = &match (view, account) {
        (Ok(view), Some(account)) => positions::of_account(ctx, view, *account).await,
        _ => Held::default(),
    };
    let checks = alerts.into_iter().map(|alert| async move {
        let (price, positions, gaps, error) = Default::default();
        let mut checked =
            Checked { alert, state: AlertState::Quiet, price, positions, gaps, error };
        match checked.look(ctx, view, held).await {
            Ok(false) => checked,
            Ok(true) => Checked { state: AlertState::Triggered, ..checked },
            Err(error) => Checked { state: AlertState::Unknown, error: Some(error), ..checked },
        }
    });
    join_all(checks).await
}

impl Checked {
    /// Whether the condition holds. It keeps what it saw.
    async fn look(
        &mut self,
        ctx: &ToolContext,
        view: &Result<View>,
        (all, searched): &Held,
    ) -> Result<bool> {
        let view = view.as_ref().map_err(Error::clone)?;
        let Rule { kind, token, threshold, protocol, position, .. } = &self.alert.rule;
        if let Some(token) = token {
            let price =
                self.price.insert(price::usd(ctx, view, &view.token_at(**token).await?).await?);
            let ordering = Some(&price.usd).cmp(&threshold.as_ref());
            return Ok(if *kind == AlertKind::PriceAbove {
                ordering.is_gt()
            } else {
                ordering.is_lt()
            });
        }
        let watched = match position {
            Some(id) => std::slice::from_ref(choose(all, searched, protocol.as_deref(), id)?),
            None => &all[..],
        };
        let sets_it_off = |it: &&Position| match kind {
            AlertKind::OutOfRange => it.in_range == Some(false),
            _ => it.health_factor.is_some() && it.health_factor < *threshold,
        };
        self.positions = watched.iter().filter(sets_it_off).map(Into::into).collect();
        let is_blind = *kind == AlertKind::HealthBelow && watched.iter().any(has_unknown_health);
        if is_blind && self.positions.is_empty() {
            return Err(
                Code::NO_PRICE.error("A loan's health is unknown: its lender gives no price.")
            );
        }
        if position.is_some() {
            return Ok(!self.positions.is_empty());
        }
        self.gaps = searched.iter().filter(|it| !it.is_complete()).cloned().collect();
        match searched.iter().find_map(|it| it.error.clone()) {
            Some(error) if self.positions.is_empty() => Err(error),
            _ => Ok(!self.positions.is_empty()),
        }
    }
}
