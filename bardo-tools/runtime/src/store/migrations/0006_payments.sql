-- One row for each x402 authorisation that is in use or was paid. It is `running` while its tool
-- runs, `settling` once it has an answer, and `settled` once the chain shows the transfer.
CREATE TABLE payments (
    -- The token, the payer and the nonce.
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    -- The digest of the one request that it pays for.
    request TEXT NOT NULL,
    -- The chain's id and the token's address.
    token TEXT NOT NULL,
    -- The authorisation as JSON, without its signature.
    transfer TEXT NOT NULL,
    payer TEXT NOT NULL,
    tool TEXT NOT NULL,
    -- In millionths of a USDC.
    amount BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    -- A block at which it was still unused.
    unused_at BIGINT NOT NULL DEFAULT 0,
    answer TEXT,
    tx_hash TEXT,
    settled_at BIGINT
);
CREATE INDEX payments_by_state ON payments (state, leased_until);
CREATE INDEX payments_by_settlement ON payments (settled_at);
CREATE INDEX payments_with_answers ON payments (settled_at) WHERE answer IS NOT NULL;
