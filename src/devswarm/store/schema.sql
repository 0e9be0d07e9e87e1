CREATE TABLE workspaces (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    worktree TEXT,
    mesh_id TEXT,
    is_primary INTEGER NOT NULL DEFAULT 0,
    registered_at INTEGER,
    session TEXT,
    transcript TEXT,
    agent TEXT,
    title TEXT,
    nudge TEXT,
    escalate TEXT,
    seen_at INTEGER,
    heartbeat_at INTEGER,
    progress TEXT,
    working_on TEXT,
    reported_at INTEGER,
    tick TEXT,
    verdict TEXT,
    archived TEXT,
    is_archive_ignored INTEGER NOT NULL DEFAULT 0,
    floor INTEGER NOT NULL DEFAULT 0,
    broadcast_seen INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX workspaces_by_worktree ON workspaces (mesh_id);

CREATE TABLE aliases (name TEXT PRIMARY KEY, workspace INTEGER NOT NULL) WITHOUT ROWID;

-- `mailbox` is a workspace's key, or 0 for broadcasts. Rows are never deleted, so `idx` has no gaps.
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY,
    mailbox INTEGER NOT NULL,
    idx INTEGER NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    ts INTEGER NOT NULL,
    sender TEXT,
    sender_key INTEGER,
    urgency INTEGER NOT NULL,
    is_heartbeat INTEGER NOT NULL,
    is_native INTEGER NOT NULL,
    needs_reply INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    body TEXT,
    UNIQUE (mailbox, idx)
);
CREATE INDEX open_questions ON messages (mailbox, sender_key) WHERE is_open;
CREATE INDEX announcements ON messages (seq, sender_key) WHERE mailbox = 0 AND NOT is_heartbeat;
CREATE INDEX native_messages ON messages (ts) WHERE is_native;

-- Pid 0 is the position that callers outside Claude Code share.
CREATE TABLE readers (
    mailbox INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (mailbox, pid)
) WITHOUT ROWID;

CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    mailbox INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE gates (
    workspace INTEGER NOT NULL,
    name TEXT NOT NULL,
    is_set INTEGER NOT NULL,
    at INTEGER NOT NULL,
    set_by TEXT,
    head TEXT,
    PRIMARY KEY (workspace, name)
) WITHOUT ROWID;

-- Small facts in JSON, about a workspace or, under 0, the project.
CREATE TABLE notes (
    workspace INTEGER NOT NULL,
    name TEXT NOT NULL,
    at INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (workspace, name)
) WITHOUT ROWID;
