-- Both SQLite and PostgreSQL run these files, in order. Times are Unix milliseconds.

CREATE TABLE agents (
    name       TEXT PRIMARY KEY,
    token_hash TEXT UNIQUE -- null once revoked
);

CREATE TABLE allowed (
    executor  TEXT NOT NULL REFERENCES agents,
    requester TEXT NOT NULL REFERENCES agents,
    PRIMARY KEY (executor, requester)
);

CREATE TABLE tasks (
    id          TEXT PRIMARY KEY,
    requester   TEXT NOT NULL REFERENCES agents,
    executor    TEXT NOT NULL REFERENCES agents,
    expires     BIGINT NOT NULL,
    task        TEXT NOT NULL, -- JSON, as it was made
    state       TEXT NOT NULL DEFAULT 'pending', -- leased and expired follow from the times
    reason      TEXT NOT NULL DEFAULT '',
    claim       TEXT NOT NULL DEFAULT '',
    nonce       TEXT NOT NULL DEFAULT '',
    mac_key     TEXT NOT NULL DEFAULT '',
    lease_until BIGINT NOT NULL DEFAULT 0,
    sequence    BIGINT,
    result      TEXT NOT NULL DEFAULT '', -- JSON
    UNIQUE (requester, executor, sequence)
);

CREATE INDEX tasks_inbox ON tasks (executor, expires) WHERE state = 'pending';

CREATE TABLE chains (
    requester TEXT NOT NULL REFERENCES agents,
    executor  TEXT NOT NULL REFERENCES agents,
    root      TEXT NOT NULL,
    chain     TEXT NOT NULL, -- JSON
    PRIMARY KEY (requester, executor)
);

CREATE TABLE log (
    number BIGINT PRIMARY KEY,
    at     BIGINT NOT NULL,
    event  TEXT NOT NULL,
    agent  TEXT NOT NULL,
    task   TEXT NOT NULL,
    detail TEXT NOT NULL,
    hash   TEXT NOT NULL
);
