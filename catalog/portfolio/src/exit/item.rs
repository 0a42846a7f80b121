//! What an exit ends, and the steps that end it.

use bardo_tools::plan::Approval;
use bardo_tools_account::approvals::{Grant, Skipped, add_revocations};
use bardo_tools_runtime::permit2::approval_call;
use bardo_tools_runtime::positions::Position;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::rehearsal::Gauge;

use super::sweep::Exit;

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Position(&'a Position),
    Grant(&'a Grant),
}

impl Item<'_> {
    pub(super) fn id(self) -> String {
        match self {
            Self::Position(position) => position.id.clone(),
            Self::Grant(grant) => grant.contract.to_string(),
        }
    }

    pub(super) fn name(self) -> String {
        match self {
            Self::Position(Position { protocol, id, .. }) => format!("{protocol} position {id}"),
            Self::Grant(grant) => grant.gauge.to_string(),
        }
    }

    fn grant(self) -> Option<Grant> {
        match self {
            Self::Position(_) => None,
            Self::Grant(grant) => Some(grant.clone()),
        }
    }
}

impl Exit<'_> {
    /// `plan` with the steps for all of `items`.
    pub(super) async fn extend(
        &self,
        plan: &Plan,
        items: &[Item<'_>],
        is_familiar: bool,
    ) -> Result<Plan> {
        let mut plan = plan.clone();
        // Approvals that follow one another are tried side by side.
        for run in items.chunk_by(|a, b| matches!((a, b), (Item::Grant(_), Item::Grant(_)))) {
            plan = match run[0] {
                Item::Position(it) => {
                    it.handle.exit(self.ctx, self.view, plan, self.slippage).await?
                }
                Item::Grant(_) => {
                    let grants: Vec<_> = run.iter().filter_map(|item| item.grant()).collect();
                    revoke(plan, self.view, &grants, is_familiar).await?
                }
            };
        }
        Ok(plan)
    }
}

async fn revoke(plan: Plan, view: &View, grants: &[Grant], is_familiar: bool) -> Result<Plan> {
    let earlier = plan.approvals.len();
    let (mut plan, revocations) = add_revocations(plan, view, grants).await?;
    if let Some(Skipped { why, .. }) = revocations.cannot_revoke.first() {
        return Err(Code::CANNOT_EXIT.error(format!("It cannot be revoked: {why}.")));
    }
    if is_familiar {
        return Ok(plan);
    }
    // A plan's approvals run before all its steps.
    let (moved, permit2) =
        (plan.approvals.split_off(earlier), view.spec().find_contract("permit2"));
    let step = |approval: Approval| {
        let label = format!("Revoke {}", Gauge::Allowance(approval.allowance));
        Step::new(label, approval_call(permit2.unwrap_or_default(), approval))
    };
    Ok(moved.into_iter().map(step).fold(plan, Plan::step))
}
