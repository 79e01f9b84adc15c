-- When a note should come up. The lists are JSON, and null where they are empty.
ALTER TABLE memories ADD COLUMN paths TEXT;
ALTER TABLE memories ADD COLUMN commands TEXT;
ALTER TABLE memories ADD COLUMN guard INTEGER NOT NULL DEFAULT 0;

-- The file that a note came from.
ALTER TABLE memories ADD COLUMN origin_path TEXT;
ALTER TABLE memories ADD COLUMN first_line INTEGER;
ALTER TABLE memories ADD COLUMN last_line INTEGER;
CREATE INDEX memories_by_origin ON memories (origin_path) WHERE origin_path IS NOT NULL;

-- Examples of the moments at which a note should come up. They are indexed as notes and chunks are.
CREATE TABLE cues (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    place INTEGER NOT NULL,
    term_count INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX cues_by_memory ON cues (memory);

CREATE VIRTUAL TABLE cue_terms USING fts5(
    terms, columnsize = 0, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
INSERT INTO cue_terms (cue_terms, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE cue_postings USING fts5vocab(cue_terms, instance);
CREATE VIRTUAL TABLE cue_vocabulary USING fts5vocab(cue_terms, row);

CREATE TABLE cue_embeddings (
    key INTEGER NOT NULL REFERENCES cues ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (key, embedder)
) WITHOUT ROWID;

CREATE TABLE cue_word_embeddings (
    key INTEGER NOT NULL,
    embedder TEXT NOT NULL,
    vectors BLOB NOT NULL,
    PRIMARY KEY (key, embedder),
    FOREIGN KEY (key, embedder) REFERENCES cue_embeddings ON DELETE CASCADE
);

CREATE TABLE cue_changes (change INTEGER PRIMARY KEY, key INTEGER NOT NULL);
CREATE TRIGGER cue_changes_bound AFTER INSERT ON cue_changes BEGIN
    DELETE FROM cue_changes WHERE change <= new.change - 10000;
END;
CREATE TRIGGER cue_inserted AFTER INSERT ON cues BEGIN
    INSERT INTO cue_changes (key) VALUES (new.key);
END;
CREATE TRIGGER cue_deleted AFTER DELETE ON cues BEGIN
    DELETE FROM cue_terms WHERE rowid = old.key;
    INSERT INTO cue_changes (key) VALUES (old.key);
END;
CREATE TRIGGER cue_embedding_inserted AFTER INSERT ON cue_embeddings BEGIN
    INSERT INTO cue_changes (key) VALUES (new.key);
END;

-- The log takes actions too. Those that drew nothing are many, so they are numbered, and pushed out, apart.
ALTER TABLE recalls ADD COLUMN action TEXT; -- JSON, as `recall` takes it.
ALTER TABLE recalls ADD COLUMN is_silent_action INTEGER NOT NULL DEFAULT 0;
ALTER TABLE recalls ADD COLUMN number INTEGER;
UPDATE recalls SET number = key;
DROP INDEX recalls_without_feedback;
CREATE INDEX recalls_without_feedback ON recalls (is_silent_action, number) WHERE lesson IS NULL;

-- A chunk's id follows from its text and place, so that it outlives a reindexing.
CREATE TABLE recall_chunks (
    recall INTEGER NOT NULL REFERENCES recalls ON DELETE CASCADE,
    place INTEGER NOT NULL,
    id TEXT NOT NULL,
    path TEXT NOT NULL,
    first_line INTEGER NOT NULL,
    last_line INTEGER NOT NULL,
    score REAL NOT NULL,
    confidence REAL,
    reason TEXT,
    label INTEGER, -- 1 useful, -1 harmful
    PRIMARY KEY (recall, place)
) WITHOUT ROWID;
CREATE INDEX labelled_chunks ON recall_chunks (id) WHERE label IS NOT NULL;

-- Chunks cool down too, and have no memory.
CREATE TEMP TABLE old_injections AS SELECT * FROM injections;
DROP TABLE injections;
CREATE TABLE injections (
    agent_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    fingerprint INTEGER NOT NULL,
    memory INTEGER REFERENCES memories ON DELETE CASCADE,
    recall INTEGER NOT NULL REFERENCES recalls ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    PRIMARY KEY (agent_id, session_id, fingerprint)
) WITHOUT ROWID;
INSERT INTO injections SELECT * FROM old_injections;
DROP TABLE old_injections;
CREATE INDEX injections_by_memory ON injections (memory);
CREATE INDEX injections_by_recall ON injections (recall);

-- A guard holds one action a session.
CREATE TABLE holds (
    session_id TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    recall INTEGER NOT NULL REFERENCES recalls ON DELETE CASCADE,
    PRIMARY KEY (memory, session_id)
) WITHOUT ROWID;
CREATE INDEX holds_by_recall ON holds (recall);

ALTER TABLE sources ADD COLUMN project TEXT;
-- Its name and title, which are indexed with each chunk. Null until the file is next indexed.
ALTER TABLE source_files ADD COLUMN title TEXT;
