//! ERC-8004, on the devnet's stand-in registries and on loopback hosts of the tests' own.

mod host;
mod outbound;
mod reputation;
mod search;
mod writes;

use std::ops::Deref;

use alloy_sol_types::SolCall;
use bardo_tools::prelude::*;
use bardo_tools::{ToolRegistry, Value, json};
use bardo_tools_devnet::Protocol;

use self::host::Host;
use crate::support::World;

const IDENTITY: &str = "erc8004_identity";
const REPUTATION: &str = "erc8004_reputation";
const VALIDATION: &str = "erc8004_validation";

sol! {
    event Registered(uint256 indexed agent, string uri, address indexed owner);

    function register(string uri) external;
    function setAgentURI(uint256 agent, string uri) external;
    function transferFrom(address from, address to, uint256 agent) external;
    function giveFeedback(
        uint256 agent, int128 value, uint8 decimals, string tag1, string tag2, string endpoint,
        string uri, bytes32 hash
    ) external;
    function revokeFeedback(uint256 agent, uint64 index) external;
    function validationRequest(address validator, uint256 agent, string uri, bytes32 hash) external;
    function validationResponse(bytes32 hash, uint8 response, string uri, bytes32 evidence, string tag) external;
}

/// The registries, a host that the owner vouches for, and a Golem that reads both.
struct Economy {
    world: World,
    host: Host,
    reader: ToolRegistry,
}

impl Economy {
    async fn start() -> Self {
        let world = World::with(&[Protocol::Erc8004], |_, _| {}).await;
        let host = Host::start().await;
        Self { reader: reader(&world, host.settings()), world, host }
    }

    fn account(&self, index: usize) -> Address {
        self.devnet.account(index).address
    }

    async fn send(&self, from: Address, registry: &str, call: impl SolCall) {
        let registry = self.devnet.contract(registry);
        self.devnet.admin().send(from, registry, call, U256::ZERO).await.unwrap();
    }

    /// Account 1 registers an agent.
    async fn register(&self, uri: &str) -> u64 {
        let (registry, call) = (self.devnet.contract(IDENTITY), registerCall { uri: uri.into() });
        let receipt = self.devnet.admin().send(self.account(1), registry, call, U256::ZERO).await;
        receipt.unwrap().decoded_log::<Registered>().unwrap().agent.to()
    }

    /// Registers an agent whose file and card the host serves, and which the host acknowledges.
    async fn publish(&self, name: &str, skill: &str) -> u64 {
        let card = json!({
            "supportedInterfaces": [
                { "url": self.host.url("/grpc"), "protocolBinding": "GRPC" },
                { "url": self.host.url("/a2a"), "protocolBinding": "JSONRPC", "protocolVersion": "1.0" },
            ],
            "skills": [{ "id": skill, "name": "A skill", "tags": ["defi"] }],
        });
        let card = self.host.serve(&format!("/{name}-card.json"), &card);
        let file = json!({ "name": name, "services": [{ "name": "A2A", "endpoint": card }] });
        let id = self.register(&self.host.serve(&format!("/{name}.json"), &file)).await;
        let registry = format!("eip155:31337:{:#x}", self.devnet.contract(IDENTITY));
        let own = json!({ "registrations": [{ "agentId": id, "agentRegistry": registry }] });
        self.host.serve("/.well-known/agent-registration.json", &own);
        id
    }

    async fn ask(&self, tool: &str, arguments: Value) -> Value {
        ask(&self.reader, tool, arguments).await
    }

    async fn search(&self, query: &str) -> Value {
        self.ask("identity_search_agents", json!({ "query": query })).await
    }

    async fn profile(&self, id: u64) -> Value {
        self.ask("identity_get_agent_profile", json!({ "agent_id": id })).await
    }
}

impl Deref for Economy {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

/// Another process on the same chain and store, with this `[identity]` table.
fn reader(world: &World, identity: Value) -> ToolRegistry {
    world.another(|settings| settings.identity = bardo_tools::decode(identity).unwrap())
}

/// Calls a tool at the chain's head.
async fn ask(reader: &ToolRegistry, tool: &str, arguments: Value) -> Value {
    reader.chains().get(None).unwrap().current_view().await.unwrap();
    reader.call(tool, arguments).await.unwrap()
}

/// A URI that holds its file.
fn inline(name: &str, description: &str) -> String {
    format!("data:application/json,{}", json!({ "name": name, "description": description }))
}

/// One field of each item of a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn ids(found: &Value) -> Value {
    column(&found["agents"], "agent_id")
}
