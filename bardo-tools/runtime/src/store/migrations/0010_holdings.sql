-- Where committed actions have put something: the gauge, as JSON, that reads each token, NFT,
-- deposit, debt or allowance. `digest` is the hash of that text.
CREATE TABLE holdings (
    chain_id BIGINT NOT NULL,
    digest TEXT NOT NULL,
    gauge TEXT NOT NULL,
    PRIMARY KEY (chain_id, digest)
);

-- The actions that were committed before this table existed. Each leaves here once its holdings
-- have been read from its record.
CREATE TABLE unrecorded_actions (
    id TEXT PRIMARY KEY
);
INSERT INTO unrecorded_actions (id) SELECT id FROM actions WHERE position > 0;
