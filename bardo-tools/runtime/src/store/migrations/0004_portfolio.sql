-- The thresholds of `safety_set_alert`, as JSON. `id` is a digest of that, so a repeat adds nothing.
CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    record TEXT NOT NULL
);

-- Contracts outside the address book that a write was cleared to hand tokens to.
CREATE TABLE used_venues (
    chain_id BIGINT NOT NULL,
    address TEXT NOT NULL,
    PRIMARY KEY (chain_id, address)
);
