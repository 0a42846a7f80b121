-- The A2A server's write tasks. `record` is the task as JSON; the other columns repeat what queries
-- need. `updated_at` is in microseconds, and `leased_until` in seconds.
CREATE TABLE a2a_tasks (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    context_id TEXT NOT NULL,
    state TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (owner, id)
);
CREATE INDEX a2a_tasks_by_owner ON a2a_tasks (owner, updated_at);
CREATE INDEX a2a_tasks_by_state ON a2a_tasks (state, leased_until);

CREATE TABLE a2a_webhooks (
    owner TEXT NOT NULL,
    task_id TEXT NOT NULL,
    id TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (owner, task_id, id),
    FOREIGN KEY (owner, task_id) REFERENCES a2a_tasks (owner, id) ON DELETE CASCADE
);
