//! Step 4: has a tool make its plan, assesses it, and stores it. Nothing is signed.

use std::sync::Arc;

use alloy_primitives::{Address, B256};
use bardo_tools_core::plan::{Call, Intent, Tally};
use bardo_tools_core::{
    Addr, Code, Decimal, HexBytes, Outcome, Result, ToolContext, Write, output,
};
use bardo_tools_runtime::{View, clock, guard};
use serde_json::Value;

use super::orders::check_budget;
use super::{Pipeline, Request, once};
use crate::action::{LaneId, Proposal};
use crate::appraisal::{Appraisal, Role};
use crate::assess::{Actor, Case, assess};
use crate::ledger::Event;
use crate::policy::Policy;
use crate::settings::Limit;

/// What a write would do.
#[output]
pub struct Preview {
    /// The id to commit. An unsigned preview has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_id: Option<String>,
    /// The last second, since the Unix epoch, at which it can be committed, or sent if unsigned.
    pub expires_at: u64,
    /// What it does.
    pub summary: String,
    /// The chain.
    pub chain: String,
    /// The block that it was rehearsed on.
    pub block: u64,
    /// The account that it acts for.
    pub wallet: Addr,
    /// What the rehearsal measured.
    #[serde(flatten)]
    pub expected: Tally,
    /// USD that it counts for in the budget.
    pub value_usd: Decimal,
    /// Whether it is an exit, which no budget or halt blocks.
    pub exit: bool,
    /// Its transactions, in order.
    pub transactions: Vec<Transaction>,
    /// What the tool adds, such as a route.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub details: Value,
}

/// An unsigned transaction, in the fields of `eth_sendTransaction`.
#[output]
pub struct Transaction {
    /// What it does.
    pub label: String,
    /// Its sender.
    pub from: Addr,
    /// The contract or account that it calls.
    pub to: Addr,
    /// The native coin that it sends, in wei, as a hex quantity.
    pub value: String,
    /// Its calldata. A commit adds any permits to it.
    pub data: HexBytes,
    /// For each permit that a commit signs for it, the calldata of the Permit2 `approve` that does
    /// the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub permits: Vec<HexBytes>,
}

impl Pipeline {
    /// Previews a write for the wallet, bound to its chain and its caller. Gives its id too.
    pub(super) async fn preview_once(
        &self,
        ctx: &ToolContext,
        request: Request<'_>,
        once: Option<(String, B256)>,
    ) -> Result<(String, Preview)> {
        let (caller, tool) = (request.caller, request.tool);
        self.custody()?;
        match self.store_preview(ctx, request, once).await {
            Err(error) => Err(self.refused(caller, tool.name, None, error).await),
            previewed => previewed,
        }
    }

    async fn store_preview(
        &self,
        ctx: &ToolContext,
        request: Request<'_>,
        once: Option<(String, B256)>,
    ) -> Result<(String, Preview)> {
        let (caller, tool, custody) = (request.caller, request.tool, self.custody()?);
        let (actor, by_owner) = (Actor::Own(custody), caller.is_owner());
        let policy = self.policy(caller.waived()).await?;
        let (plan, view) = self.plan(ctx, request, custody.wallet(), &policy).await?;

        // A commit rehearses on top of the lane. A preview needs it only to name a transaction.
        let lane =
            self.ledger.lane(LaneId { chain_id: plan.chain_id, sender: custody.sender() }).await?;
        once::refuse_twin(&lane, tool.name, &plan)?;
        let lane = if plan.replacement().is_some() { lane.actions() } else { &[] };
        let case = Case { lane, by_owner, ..Case::new(&plan, &view, &policy, actor, tool.exit) };
        let (appraisal, expected) = Box::pin(assess(ctx, case)).await?;
        check_budget(self, plan.chain_id, &appraisal.reserved, &policy).await?;

        let created_at = clock::now();
        let expires_at = created_at + policy.limits.seconds(Limit::PreviewSeconds);
        let id = format!("act_{}", uuid::Uuid::new_v4().simple());
        let preview = Preview {
            action_id: Some(id.clone()),
            expires_at,
            ..show(case, &appraisal, expected.clone())?
        };
        let action = Arc::new(Proposal {
            id,
            tool: tool.name.to_owned(),
            caller: caller.id().to_owned(),
            by_owner,
            tagged_exit: tool.exit,
            waived: caller.waived().to_vec(),
            sender: custody.sender(),
            created_at,
            expires_at,
            once,
            plan,
            expected,
            appraisal,
        });
        for rule in &action.waived {
            self.ledger
                .log(
                    Event::new("waived", caller.id(), rule.name())
                        .about(tool.name, Some(&action.id)),
                )
                .await?;
        }
        self.ledger.note_venues(view.spec(), &action.plan).await?;
        self.ledger.store_preview(&action).await?;
        Ok((action.id.clone(), preview))
    }

    /// Rehearsed transactions for another account to sign. It touches neither wallet nor store.
    pub async fn preview_unsigned(
        &self,
        ctx: &ToolContext,
        mut request: Request<'_>,
        from: Address,
    ) -> Result<Preview> {
        request.caller.may_preview_unsigned(request.tool)?;
        once::identify(&mut request, None)?;
        let (policy, tagged_exit) = (Policy::for_unsigned(&self.limits), request.tool.exit);
        let (plan, view) = self.plan(ctx, request, from, &policy).await?;
        if plan.replacement().is_some() {
            return Err(Code::INVALID_ARGUMENT
                .error("Only the wallet's own transactions can be replaced. Leave out `from`."));
        }
        let case = Case::new(&plan, &view, &policy, Actor::Other(from), tagged_exit);
        let (appraisal, expected) = Box::pin(assess(ctx, case)).await?;
        show(case, &appraisal, expected)
    }

    /// The tool's plan, and the view to rehearse it on: the one that it was made on, if still recent.
    async fn plan(
        &self,
        ctx: &ToolContext,
        Request { tool, arguments, .. }: Request<'_>,
        wallet: Address,
        policy: &Policy,
    ) -> Result<(Intent, View)> {
        let no_write = || {
            Code::INVALID_ARGUMENT.error(format!(
                "`{}` sends no transaction, so it has no preview. Call it by name, or with `query_state`.",
                tool.name
            ))
        };
        if tool.write != Write::OnChain {
            return Err(no_write());
        }
        let ctx = ctx.for_wallet(Some(wallet)).with_service(policy.terms());
        let Outcome::Plan(plan) = guard::run(tool, &ctx, arguments, self.tool_timeout).await?
        else {
            return Err(no_write());
        };
        let chain = self.chain(plan.chain_id)?;
        chain.spec().check_writable()?;
        let view = chain.view().await?;
        if plan.wallet != wallet || plan.deadline > view.now() + policy.terms().deadline_seconds {
            return Err(Code::INTERNAL.error(format!(
                "`{}` made a malformed plan. Start from `ctx.plan(chain)`.",
                tool.name
            )));
        }
        Ok((*plan, view))
    }
}

fn show(
    Case { plan, view, actor, .. }: Case<'_>,
    appraisal: &Appraisal,
    expected: Tally,
) -> Result<Preview> {
    let mut transactions = Vec::new();
    for op in appraisal.script.ops.iter().filter(|op| op.is_expected()) {
        let permits = if let Role::Step { permits, .. } = &op.role { permits.len() } else { 0 };
        for sent in actor.send(view.spec(), op.calls[permits..].to_vec())? {
            let Call { to, value, data } = sent.call;
            let (label, from) = (op.label.clone(), sent.from.into());
            transactions.push(Transaction {
                label,
                from,
                to: to.into(),
                value: format!("{value:#x}"),
                data: data.into(),
                permits: op.calls[..permits].iter().map(|call| call.data.clone().into()).collect(),
            });
        }
    }
    Ok(Preview {
        action_id: None,
        expires_at: plan.deadline,
        summary: plan.summary.clone(),
        chain: view.chain_name(),
        block: view.block().number,
        wallet: plan.wallet.into(),
        expected,
        value_usd: appraisal.reserved.value.round(2),
        exit: appraisal.exit,
        transactions,
        details: plan.details.clone(),
    })
}
