-- The headings and lead-in under which a note stood in its file. They are searched and shown with it.
ALTER TABLE memories ADD COLUMN context TEXT;
CREATE TRIGGER memory_recontexted AFTER UPDATE OF context ON memories WHEN new.context IS NOT old.context BEGIN
    DELETE FROM embeddings WHERE key = old.key;
END;

-- A fix is a note that comes at one failure alone. This is that failure's signature.
ALTER TABLE memories ADD COLUMN failure TEXT;
CREATE INDEX memories_by_failure ON memories (failure) WHERE failure IS NOT NULL;

-- Where each repository has been seen. `birth` tells a moved checkout from a new one at an old path.
CREATE TABLE checkouts (path TEXT PRIMARY KEY, birth TEXT NOT NULL, project TEXT NOT NULL) WITHOUT ROWID;

-- The repositories in which `init` was run, each with the checkout whose files were read last.
CREATE TABLE followed (
    key INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL,
    project TEXT NOT NULL,
    path TEXT NOT NULL
);
ALTER TABLE sources ADD COLUMN followed INTEGER REFERENCES followed ON DELETE SET NULL;

CREATE TABLE imported_files (
    key INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL,
    path TEXT NOT NULL,
    project TEXT,
    signature TEXT NOT NULL, -- Empty while the file is gone.
    followed INTEGER REFERENCES followed ON DELETE SET NULL,
    UNIQUE (agent_id, path)
);

-- What each file said when it was last read, as digests: a forgotten note must leave no text behind.
CREATE TABLE file_notes (
    key INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES imported_files ON DELETE CASCADE,
    memory INTEGER REFERENCES memories ON DELETE SET NULL, -- Null once the user has forgotten it.
    digests TEXT NOT NULL, -- JSON: one for each field that the file gave.
    is_adopted INTEGER NOT NULL DEFAULT 0, -- The note was there before its file was read, and will outlive it.
    is_absent INTEGER NOT NULL DEFAULT 0 -- It has left the file, and is kept in case it returns.
);
CREATE INDEX file_notes_by_file ON file_notes (file);
CREATE INDEX file_notes_by_memory ON file_notes (memory);

-- The steps of a session since a command failed, among which its fix may come.
CREATE TABLE session_steps (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    command TEXT, -- Null for an edit.
    output TEXT NOT NULL,
    failed INTEGER NOT NULL
);
CREATE INDEX session_steps_by_session ON session_steps (agent_id, session_id);
CREATE TRIGGER session_steps_bound AFTER INSERT ON session_steps BEGIN
    DELETE FROM session_steps WHERE key <= new.key - 500;
END;

CREATE TABLE proposals (
    agent_id TEXT NOT NULL,
    project TEXT,
    fingerprint INTEGER NOT NULL,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL
);

-- Digests of the fixes and proposals found so far, so that one that was forgotten is not found again.
CREATE TABLE learned (agent_id TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (agent_id, digest)) WITHOUT ROWID;

CREATE TABLE dismissals (agent_id TEXT NOT NULL, item TEXT NOT NULL, PRIMARY KEY (agent_id, item)) WITHOUT ROWID;

-- What git said of a file that a note names and that is not there, as of the commit `head`.
CREATE TABLE missing_files (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    head TEXT NOT NULL,
    was_there INTEGER NOT NULL,
    new_name TEXT,
    PRIMARY KEY (project, name)
) WITHOUT ROWID;

CREATE TABLE stale_notes (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    name TEXT NOT NULL,
    new_name TEXT,
    PRIMARY KEY (memory, name)
) WITHOUT ROWID;
CREATE TRIGGER stale_note_edited AFTER UPDATE OF text ON memories WHEN new.text != old.text BEGIN
    DELETE FROM stale_notes WHERE memory = old.key AND NOT instr(new.text, name);
END;
