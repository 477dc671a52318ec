CREATE TABLE once_format (version INTEGER NOT NULL) STRICT;

CREATE TABLE once_operations (
    id TEXT NOT NULL PRIMARY KEY,
    state TEXT NOT NULL
        CHECK (state IN ('running', 'completed', 'retryable', 'abandoned', 'released')),
    owner TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    start_revision INTEGER NOT NULL, -- the revision from which this attempt was started
    until_ms INTEGER NOT NULL,       -- the end of the lease, replay time or retention time
    expires_ms INTEGER NOT NULL,     -- when the operation is forgotten
    response BLOB
) STRICT;

CREATE INDEX once_expiry ON once_operations (expires_ms);

CREATE TABLE once_transitions (
    operation TEXT NOT NULL,
    revision INTEGER NOT NULL,       -- the revision before the transition
    kind TEXT NOT NULL,
    digest BLOB NOT NULL,
    until_ms INTEGER NOT NULL,       -- its result, for a replay
    PRIMARY KEY (operation, revision)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER once_forget AFTER DELETE ON once_operations BEGIN
    DELETE FROM once_transitions WHERE operation = old.id;
END;
