-- The Grimoire. `record` is the entry as JSON; the other columns repeat what queries need. An id
-- starts with the time of its making. A shelf is one kind of entry, the Golem's own or its guests'.
CREATE TABLE memories (
    id BIGINT PRIMARY KEY,
    shelf TEXT NOT NULL,
    author TEXT NOT NULL,
    name TEXT,
    tool TEXT,
    outcome TEXT,
    error_code TEXT,
    record TEXT NOT NULL
);
CREATE INDEX memories_by_shelf ON memories (shelf, id);
CREATE UNIQUE INDEX memories_by_name ON memories (shelf, name);
CREATE INDEX memories_by_author ON memories (author);

-- Which entries hold a word.
CREATE TABLE memory_terms (
    term TEXT NOT NULL,
    shelf TEXT NOT NULL,
    id BIGINT NOT NULL,
    PRIMARY KEY (term, shelf, id)
);

INSERT INTO counters (name, value) VALUES ('memory', 0);

-- Previews of tools that change only local state. `arguments` is cleared when one is committed.
CREATE TABLE local_actions (
    id TEXT PRIMARY KEY,
    caller TEXT NOT NULL,
    tool TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    arguments TEXT,
    outcome TEXT
);
CREATE INDEX local_actions_by_expiry ON local_actions (expires_at);
