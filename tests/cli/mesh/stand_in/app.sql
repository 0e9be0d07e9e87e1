-- The app's tables, with the columns that anti-hall reads and some that it must not.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE repositories (id TEXT PRIMARY KEY, path TEXT, name TEXT, defaultBaseBranch TEXT);
CREATE TABLE builders (
    id TEXT PRIMARY KEY, repositoryId TEXT, sourceBranch TEXT, branchName TEXT, worktreePath TEXT, terminalId TEXT,
    label TEXT, createdAt TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')), lastAccessed TEXT, rank INTEGER,
    isHidden INTEGER DEFAULT 0, isActive INTEGER DEFAULT 1, isPinned INTEGER DEFAULT 0,
    builderType TEXT DEFAULT 'standard', pullRequestId TEXT, lastSelectedAt TEXT, archivedAt TEXT
);
CREATE TABLE builder_terminals (
    id TEXT PRIMARY KEY, builderId TEXT, terminalId TEXT, terminalType TEXT DEFAULT 'ai', aiAgent TEXT,
    ai_session_config TEXT, isActive INTEGER DEFAULT 1, panelStatus TEXT DEFAULT 'new',
    createdAt TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')), lastViewedAt TEXT, initialPrompt TEXT,
    initialPromptDeliveredAt TEXT, initialPromptWithheldAt TEXT
);
CREATE TABLE pull_requests (
    id TEXT PRIMARY KEY, repositoryId TEXT, branchName TEXT, number INTEGER, state TEXT, isDraft INTEGER DEFAULT 0,
    url TEXT, targetBranch TEXT, checkStatus TEXT, reviewStatus TEXT, lastSyncedAt TEXT, title TEXT
);
CREATE TABLE workspace_messages (
    id INTEGER PRIMARY KEY, repositoryId TEXT, fromBranch TEXT, toBranch TEXT, message TEXT,
    status TEXT DEFAULT 'unread', createdAt TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE TABLE credentials (name TEXT, token TEXT);
