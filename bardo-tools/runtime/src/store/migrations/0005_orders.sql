-- One row for each UniswapX order that was signed. `closed_at` is when it was seen to be filled,
-- cancelled or expired.
CREATE TABLE orders (
    hash TEXT PRIMARY KEY,
    action_id TEXT NOT NULL,
    chain_id BIGINT NOT NULL,
    block BIGINT NOT NULL,
    encoded TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    closed_at BIGINT
);
CREATE INDEX orders_by_expiry ON orders (expires_at);
