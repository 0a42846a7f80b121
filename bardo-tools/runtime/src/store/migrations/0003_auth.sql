-- `id` is the key's identity as a caller. It outlives rotations, and a reused name gets a new one.
CREATE TABLE api_keys (
    name TEXT PRIMARY KEY,
    id TEXT NOT NULL,
    tier TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    issued_at BIGINT NOT NULL
);

-- The SHA-256 of each secret that opens a key. Only a replaced secret expires.
CREATE TABLE api_key_hashes (
    hash TEXT PRIMARY KEY,
    name TEXT NOT NULL REFERENCES api_keys (name) ON DELETE CASCADE,
    expires_at BIGINT
);

-- Secrets that the first replica makes and the others read.
CREATE TABLE server_secrets (
    name TEXT PRIMARY KEY,
    secret TEXT NOT NULL
);

-- Nonces that have signed someone in, until they would be refused for their age anyway.
CREATE TABLE spent_nonces (
    nonce TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE INDEX spent_nonces_by_expiry ON spent_nonces (expires_at);
