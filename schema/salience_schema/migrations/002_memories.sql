CREATE TABLE memories (
    -- Never reused: logs and in-memory indexes refer to it.
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id TEXT NOT NULL,
    id TEXT NOT NULL,
    fingerprint INTEGER NOT NULL, -- Alike for copies that differ in case, spacing or a last full stop.
    term_count INTEGER NOT NULL,
    project TEXT,
    session_id TEXT,
    created_at TEXT NOT NULL,
    importance REAL NOT NULL,
    pinned INTEGER NOT NULL,
    entity TEXT,
    entity_id TEXT,
    aspect TEXT,
    aspect_id TEXT,
    kind TEXT NOT NULL,
    flags INTEGER NOT NULL, -- 0x01 superseded, 0x20 simulated
    access_count INTEGER NOT NULL DEFAULT 0,
    last_accessed TEXT,
    tags TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (id, agent_id)
);
CREATE INDEX memories_by_fingerprint ON memories (fingerprint);
CREATE INDEX memories_by_time ON memories (agent_id, created_at);
CREATE INDEX memories_by_entity ON memories (agent_id, entity_id) WHERE entity_id IS NOT NULL;

CREATE TABLE memory_links (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    kind TEXT NOT NULL, -- The field of `remember`: supersedes, caused_by, dependencies or parents.
    place INTEGER NOT NULL,
    target INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (memory, kind, place)
) WITHOUT ROWID;
CREATE INDEX memory_links_by_target ON memory_links (target, kind);

-- The graph follows from the memories, so it cannot disagree with them.
CREATE VIEW graph_attributes AS
SELECT agent_id, id AS memory_id, entity_id, aspect_id, kind, importance, created_at
FROM memories WHERE entity_id IS NOT NULL AND flags = 0;

CREATE VIEW graph_aspects AS
SELECT agent_id, entity_id, aspect_id FROM memories WHERE entity_id IS NOT NULL AND flags & 0x20 = 0;

-- Terms and vectors are a cache of the texts.
CREATE VIRTUAL TABLE memory_terms USING fts5(
    terms, columnsize = 0, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
INSERT INTO memory_terms (memory_terms, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE memory_postings USING fts5vocab(memory_terms, instance);
CREATE VIRTUAL TABLE memory_vocabulary USING fts5vocab(memory_terms, row);

CREATE TABLE embeddings (
    key INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (key, embedder)
) WITHOUT ROWID;

CREATE TABLE word_embeddings (
    key INTEGER NOT NULL,
    embedder TEXT NOT NULL,
    vectors BLOB NOT NULL,
    PRIMARY KEY (key, embedder),
    FOREIGN KEY (key, embedder) REFERENCES embeddings ON DELETE CASCADE
);

-- A journal of changed rows, from which every process brings its index up to date.
CREATE TABLE memory_changes (change INTEGER PRIMARY KEY, key INTEGER NOT NULL);
CREATE TRIGGER memory_changes_bound AFTER INSERT ON memory_changes BEGIN
    DELETE FROM memory_changes WHERE change <= new.change - 10000;
END;
CREATE TRIGGER memory_inserted AFTER INSERT ON memories BEGIN
    INSERT INTO memory_changes (key) VALUES (new.key);
END;
CREATE TRIGGER memory_updated AFTER UPDATE ON memories BEGIN
    INSERT INTO memory_changes (key) VALUES (new.key);
END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN
    DELETE FROM memory_terms WHERE rowid = old.key;
    DELETE FROM session_memories WHERE agent_id = old.agent_id AND memory_id = old.id;
    INSERT INTO memory_changes (key) VALUES (old.key);
END;
CREATE TRIGGER memory_edited AFTER UPDATE OF text ON memories WHEN new.text != old.text BEGIN
    DELETE FROM embeddings WHERE key = old.key;
    DELETE FROM injections WHERE memory = old.key;
END;
CREATE TRIGGER memory_link_deleted AFTER DELETE ON memory_links BEGIN
    INSERT INTO memory_changes (key) VALUES (old.memory);
END;
CREATE TRIGGER embedding_inserted AFTER INSERT ON embeddings BEGIN
    INSERT INTO memory_changes (key) VALUES (new.key);
END;

CREATE TABLE recalls (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    agent_id TEXT NOT NULL,
    created_at TEXT NOT NULL,
    project TEXT,
    session_id TEXT,
    lesson INTEGER, -- Null until it has feedback; then rises with each of the agent's feedbacks.
    weak INTEGER NOT NULL DEFAULT 0, -- The feedback was inferred from a reply.
    comparison_id TEXT,
    predictor_ndcg REAL,
    baseline_ndcg REAL,
    embedder TEXT,
    vector BLOB,
    query TEXT,
    ranking BLOB NOT NULL -- MessagePack: the candidates, and their signals by name.
);
CREATE INDEX recalls_by_lesson ON recalls (agent_id, lesson, created_at);
CREATE INDEX recalls_by_time ON recalls (agent_id, created_at);
CREATE INDEX recalls_by_session ON recalls (agent_id, session_id) WHERE session_id IS NOT NULL;
CREATE INDEX recalls_without_feedback ON recalls (key) WHERE lesson IS NULL;

-- What a recall showed, or dropped for a reason.
CREATE TABLE recall_memories (
    recall INTEGER NOT NULL REFERENCES recalls ON DELETE CASCADE,
    place INTEGER NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    score REAL NOT NULL,
    confidence REAL,
    reason TEXT,
    why TEXT,
    PRIMARY KEY (recall, place)
) WITHOUT ROWID;
CREATE INDEX recall_memories_by_memory ON recall_memories (memory);

CREATE TRIGGER memory_unquoted BEFORE DELETE ON memories BEGIN
    UPDATE recalls SET query = replace(query, old.text, '[forgotten]')
    WHERE key IN (SELECT recall FROM recall_memories WHERE memory = old.key) AND instr(query, old.text);
END;

CREATE TABLE labels (
    recall INTEGER NOT NULL REFERENCES recalls ON DELETE CASCADE,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    label INTEGER NOT NULL, -- 1 useful, -1 harmful
    created_at TEXT NOT NULL,
    PRIMARY KEY (recall, memory)
) WITHOUT ROWID;
CREATE INDEX labels_by_memory ON labels (memory);

CREATE VIEW accesses AS
SELECT agent_id, id AS memory_id, labels.created_at FROM labels JOIN memories ON key = memory WHERE label > 0;

-- The cooldown. It goes by fingerprint, so that copies share it.
CREATE TABLE injections (
    agent_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    fingerprint INTEGER NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    recall INTEGER NOT NULL REFERENCES recalls ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    PRIMARY KEY (agent_id, session_id, fingerprint)
) WITHOUT ROWID;
CREATE INDEX injections_by_memory ON injections (memory);
CREATE INDEX injections_by_recall ON injections (recall);
