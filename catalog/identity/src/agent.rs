//! An agent as the identity registry has it.

use std::collections::BTreeSet;

use bardo_tools_runtime::history::filter_of;
use bardo_tools_runtime::prelude::*;

use crate::abi::Identities::{self, Transfer};
use crate::contract::IDENTITY;

const NO_AGENT: Code = Code::new("DATA_NO_AGENT");
const STILL_SEARCHING: Code = Code::retryable("DATA_AGENTS_INCOMPLETE");

/// One token of an identity registry.
#[derive(Clone, Debug)]
pub struct Agent {
    /// Its number in the registry. The first is 0.
    pub id: u64,
    /// The registry's chain.
    pub chain_id: u64,
    /// The identity registry.
    pub registry: Address,
    /// Who holds the token.
    pub owner: Address,
    /// Where it is paid, if its present owner has proved an address.
    pub wallet: Option<Address>,
    /// Where its registration file is. A stranger chose this text.
    pub uri: String,
}

impl Agent {
    /// The agent with this id.
    pub async fn read(view: &View, id: u64) -> Result<Self> {
        Self::find(view, id).await?.ok_or_else(|| {
            NO_AGENT.error(format!(
                "{} has no agent {id}. Find one with `identity_search_agents`.",
                view.spec().name
            ))
        })
    }

    /// The same, if there is one.
    pub async fn find(view: &View, id: u64) -> Result<Option<Self>> {
        let (registry, agent) = (view.spec().contract(IDENTITY)?, U256::from(id));
        let (owner, wallet, uri) = try_join!(
            view.try_read(registry, Identities::ownerOfCall { agent }),
            view.try_read(registry, Identities::getAgentWalletCall { agent }),
            view.try_read(registry, Identities::tokenURICall { agent }),
        )?;
        Ok(owner.map(|owner| Self {
            id,
            chain_id: view.spec().id,
            registry,
            owner,
            wallet: wallet.filter(|wallet| !wallet.is_zero()),
            uri: String::from_utf8_lossy(&uri.unwrap_or_default()).into_owned(),
        }))
    }

    /// The registry as a registration file names it.
    pub fn registry_id(&self) -> String {
        format!("eip155:{}:{}", self.chain_id, self.registry)
    }

    pub(crate) fn token_id(&self) -> U256 {
        U256::from(self.id)
    }

    /// Whether `account` is its owner or an operator.
    pub(crate) async fn obeys(&self, view: &View, account: Address) -> Result<bool> {
        let question = Identities::isAuthorizedOrOwnerCall { account, agent: self.token_id() };
        view.read(self.registry, question).await
    }

    /// Whether what `account` says of it is self-praise.
    pub(crate) fn is_itself(&self, account: Address) -> bool {
        account == self.owner || Some(account) == self.wallet
    }
}

/// Every agent that `owner` holds, by rising id, or an error: the registry counts them, and only
/// its logs tell which they are.
pub async fn agents_of(ctx: &ToolContext, view: &View, owner: Address) -> Result<Vec<Agent>> {
    let registry = view.spec().contract(IDENTITY)?;
    let held: usize =
        view.read(registry, Identities::balanceOfCall { owner }).await?.saturating_to();
    let mut scan = ctx.backfill(view, filter_of::<Transfer>(registry).topic2(owner), 0)?;
    let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
    while found.len() < held {
        let page = scan.next_page().await?.ok_or_else(|| {
            STILL_SEARCHING.error(format!(
                "{owner} holds {held} agents, and the logs since block {} show {} of them. Ask \
                 again to search further back.",
                scan.coverage().from_block,
                found.len()
            ))
        })?;
        let ids = page.iter().filter_map(|log| log.decode::<Transfer>()?.agent.try_into().ok());
        let reads: Vec<_> =
            ids.filter(|id| seen.insert(*id)).map(|id| Agent::find(view, id)).collect();
        let agents = try_join_all(reads).await?.into_iter().flatten();
        found.extend(agents.filter(|agent| agent.owner == owner));
    }
    found.sort_by_key(|agent| agent.id);
    Ok(found)
}
