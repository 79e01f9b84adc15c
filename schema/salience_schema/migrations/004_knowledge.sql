CREATE TABLE sources (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id TEXT NOT NULL,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    domain TEXT,
    layer TEXT NOT NULL,
    enabled INTEGER NOT NULL DEFAULT 1,
    UNIQUE (agent_id, name)
);

-- One version of one file. It is staged with no source, and serves once a source adopts it.
CREATE TABLE source_files (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id TEXT NOT NULL,
    source_name TEXT NOT NULL,
    source INTEGER REFERENCES sources,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    signature TEXT NOT NULL, -- Size and times: while they stay the same, the file need not be read.
    core_text TEXT -- The whole file, in the core layer.
);
CREATE INDEX source_files_by_name ON source_files (agent_id, source_name);
CREATE INDEX source_files_by_source ON source_files (source);

CREATE TABLE chunks (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL REFERENCES source_files ON DELETE CASCADE,
    term_count INTEGER NOT NULL,
    start INTEGER NOT NULL, -- In characters, to tell which chunks overlap.
    stop INTEGER NOT NULL,
    first_line INTEGER NOT NULL,
    last_line INTEGER NOT NULL,
    heading TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX chunks_by_file ON chunks (file);

CREATE VIRTUAL TABLE chunk_terms USING fts5(
    terms, columnsize = 0, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
CREATE VIRTUAL TABLE chunk_postings USING fts5vocab(chunk_terms, instance);
CREATE VIRTUAL TABLE chunk_vocabulary USING fts5vocab(chunk_terms, row);

CREATE TABLE chunk_embeddings (
    key INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (key, embedder)
) WITHOUT ROWID;

CREATE TABLE chunk_changes (change INTEGER PRIMARY KEY, key INTEGER NOT NULL);
CREATE TRIGGER chunk_changes_bound AFTER INSERT ON chunk_changes BEGIN
    DELETE FROM chunk_changes WHERE change <= new.change - 10000;
END;
CREATE TRIGGER chunk_inserted AFTER INSERT ON chunks BEGIN
    INSERT INTO chunk_changes (key) VALUES (new.key);
END;
CREATE TRIGGER file_adopted AFTER UPDATE OF source ON source_files WHEN new.source IS NOT old.source BEGIN
    INSERT INTO chunk_changes (key) SELECT key FROM chunks WHERE file = new.key;
END;
CREATE TRIGGER chunk_deleted AFTER DELETE ON chunks BEGIN
    DELETE FROM chunk_terms WHERE rowid = old.key;
    INSERT INTO chunk_changes (key) VALUES (old.key);
END;
CREATE TRIGGER chunk_embedding_inserted AFTER INSERT ON chunk_embeddings BEGIN
    INSERT INTO chunk_changes (key) VALUES (new.key);
END;
