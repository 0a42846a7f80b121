-- One row for each previewed or committed write. `record` is the action as JSON; the other columns
-- repeat what queries need. USD is counted in millionths.
CREATE TABLE actions (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    lane TEXT NOT NULL,
    caller TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    record TEXT NOT NULL,
    -- Set at the commit.
    position BIGINT,
    committed_at BIGINT,
    idempotency_key TEXT,
    writes BIGINT NOT NULL DEFAULT 0,
    value_usd BIGINT NOT NULL DEFAULT 0,
    loss_usd BIGINT NOT NULL DEFAULT 0,
    exit_gas_usd BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX actions_by_key ON actions (caller, idempotency_key);
CREATE UNIQUE INDEX actions_by_position ON actions (position);
CREATE INDEX actions_by_lane ON actions (lane, position);
CREATE INDEX actions_by_state ON actions (state, created_at);
CREATE INDEX actions_by_commit ON actions (committed_at);

-- A lane is one sender on one chain. Whoever changes one of its actions raises its version, on
-- condition that it is still the version that was read.
CREATE TABLE lanes (
    id TEXT PRIMARY KEY,
    version BIGINT NOT NULL
);

-- Raising a counter hands out the next number, and locks out others until the transaction ends.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES ('commits', 0), ('audit', 0);

CREATE TABLE audit (
    position BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    caller TEXT NOT NULL,
    event TEXT NOT NULL,
    tool TEXT,
    action_id TEXT,
    code TEXT,
    detail TEXT NOT NULL
);
CREATE INDEX audit_by_action ON audit (action_id, position);

-- What the owner has decided at run time: the halt, changed limits and allowed addresses.
CREATE TABLE decisions (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
