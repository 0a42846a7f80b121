-- What came of downloading each ERC-8004 agent's registration file, as JSON. It is only a cache.
CREATE TABLE agent_files (
    chain_id BIGINT NOT NULL,
    agent_id BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (chain_id, agent_id)
);

-- The agents that stand for this server.
CREATE TABLE own_agents (
    chain_id BIGINT PRIMARY KEY,
    registry TEXT NOT NULL,
    agent_id BIGINT NOT NULL
);
