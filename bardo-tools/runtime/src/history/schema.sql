-- Ids are never reused, so one that another process still holds can only find nothing.

CREATE TABLE IF NOT EXISTS branches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chain INTEGER NOT NULL,
    number INTEGER NOT NULL,
    hash BLOB NOT NULL,
    used_at INTEGER NOT NULL,
    UNIQUE (chain, hash)
);

-- The logs of one filter on one branch.
CREATE TABLE IF NOT EXISTS series (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    branch INTEGER NOT NULL REFERENCES branches ON DELETE CASCADE,
    filter BLOB NOT NULL,
    used_at INTEGER NOT NULL,
    UNIQUE (branch, filter)
);
CREATE INDEX IF NOT EXISTS series_by_use ON series (used_at);

-- Every log of a series in a run of blocks. A segment may grow at either end, and never shrinks.
CREATE TABLE IF NOT EXISTS segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    logs BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS segments_by_first ON segments (series, first, last);
CREATE INDEX IF NOT EXISTS segments_by_last ON segments (series, last);
