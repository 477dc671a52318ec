-- An operation store of format 1. Every later release must open it: never edit this file.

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

INSERT INTO once_format VALUES (1);

INSERT INTO once_operations VALUES ('op-1', 'running', 'owner', 1, 2, 0, 2000, 86402000, NULL);
INSERT INTO once_transitions VALUES ('op-1', 0, 'START',
    X'bb032eef5a0e6898c78affc4850df8acffe3e8db3e5626e79013e32cf781c441', 1000);
INSERT INTO once_transitions VALUES ('op-1', 1, 'RENEW',
    X'9658228af48d11fa61077a2917156f2608b3272f533d4283b7ce4e5710c86216', 2000);

INSERT INTO once_operations VALUES ('paid', 'completed', '소유자😀', 2, 4, 2, 3600000, 3600000, X'72656365697074');
INSERT INTO once_transitions VALUES ('paid', 0, 'START',
    X'6c4c22c808df7ea6bdbbab25c8dfaeb4775f70ce5acda00734d9568a1f54980e', 1000);
INSERT INTO once_transitions VALUES ('paid', 1, 'FAIL_RETRYABLE',
    X'e24b76f92c794fcc5d840a4acce910c87adcfd489d0126f43f6cc65427bf5afb', 5000);
INSERT INTO once_transitions VALUES ('paid', 2, 'START',
    X'c7d48245fc7083f57be5b6d5bb4e972b35af8a14151ce9ccf3e021cc7dfd5709', 1000);
INSERT INTO once_transitions VALUES ('paid', 3, 'COMPLETE',
    X'd4867f23c111455200d024fb11c0f898bd54d3b5188a37ca06adc175fcfc3764', 3600000);

INSERT INTO once_operations VALUES ('silent', 'completed', 'owner', 1, 2, 0, 3600000, 3600000, NULL);
INSERT INTO once_transitions VALUES ('silent', 0, 'START',
    X'243663d188a0fefac355787797b9ec5330ab93d1d6b8691dc780d0b956d92fff', 1000);
INSERT INTO once_transitions VALUES ('silent', 1, 'COMPLETE',
    X'8e5b50414beca816a542a27fa9306180b08657ac1d2d93bd92dd2d81cee0717e', 3600000);

INSERT INTO once_operations VALUES ('hopeless', 'abandoned', 'owner', 1, 2, 0, 5000, 5000, NULL);
INSERT INTO once_transitions VALUES ('hopeless', 0, 'START',
    X'eb88190848d0cf1149cc2b2d3639a145f9bc60135d2ec287e461f56e6983b635', 1000);
INSERT INTO once_transitions VALUES ('hopeless', 1, 'FAIL_ABANDONED',
    X'1b977cbc9b3f53b45d43206381c811b81229b965e3747ed754b9ef625c408f54', 5000);

INSERT INTO once_operations VALUES ('free', 'released', 'owner', 1, 2, 0, 0, 86400000, NULL);
INSERT INTO once_transitions VALUES ('free', 0, 'START',
    X'9550f61da8860099721049ea098243ca122d8e4885c4f0b1cae97e7a470ca905', 1000);
INSERT INTO once_transitions VALUES ('free', 1, 'RELEASE',
    X'e28975959c82ec7b45f87e6c53d9452aaa87ef8d81c8619b8429529e0ec4f61e', 0);

CREATE TABLE effects (item INTEGER NOT NULL);
INSERT INTO effects VALUES (17);
