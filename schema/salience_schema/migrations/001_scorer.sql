-- Times are UTC text of one width, to the microsecond, so that they sort as instants.
-- The session_* and predictor_* tables keep Signet's names and columns.

-- The newest TSID handed out.
CREATE TABLE last_id (id TEXT NOT NULL);
INSERT INTO last_id VALUES ('0000000000000');

CREATE TABLE models (
    agent_id TEXT NOT NULL,
    name TEXT NOT NULL, -- 'score' or 'recall'
    revision INTEGER NOT NULL, -- Changes with the model, which tells other processes to read it again.
    model BLOB NOT NULL,
    PRIMARY KEY (name, agent_id)
);

CREATE TABLE session_memories (
    id INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL,
    session_key TEXT NOT NULL,
    project TEXT,
    memory_id TEXT NOT NULL,
    source TEXT NOT NULL,
    effective_score REAL,
    predictor_score REAL,
    final_score REAL NOT NULL,
    rank INTEGER NOT NULL,
    was_injected INTEGER NOT NULL,
    relevance_score REAL,
    agent_relevance_score REAL,
    fts_hit_count INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    entity_slot INTEGER,
    aspect_slot INTEGER,
    is_constraint INTEGER NOT NULL DEFAULT 0,
    structural_density INTEGER,
    UNIQUE (session_key, agent_id, memory_id)
);
CREATE INDEX session_memories_by_memory ON session_memories (agent_id, memory_id);

CREATE TABLE session_scores (
    id INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL,
    session_key TEXT NOT NULL,
    project TEXT,
    score REAL NOT NULL,
    confidence REAL NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (agent_id, session_key)
);

CREATE TABLE predictor_comparisons (
    written INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    agent_id TEXT NOT NULL,
    session_key TEXT NOT NULL,
    predictor_ndcg REAL NOT NULL,
    baseline_ndcg REAL NOT NULL,
    predictor_won INTEGER NOT NULL,
    margin REAL NOT NULL,
    alpha REAL NOT NULL,
    ema_updated INTEGER NOT NULL,
    focal_entity_id TEXT,
    focal_entity_name TEXT,
    project TEXT,
    candidate_count INTEGER NOT NULL,
    traversal_count INTEGER NOT NULL,
    constraint_count INTEGER NOT NULL,
    created_at TEXT NOT NULL
);
CREATE INDEX predictor_comparisons_by_time ON predictor_comparisons (agent_id, created_at);

CREATE TABLE predictor_training_log (
    written INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    agent_id TEXT NOT NULL,
    model_version INTEGER NOT NULL,
    loss REAL NOT NULL,
    sample_count INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    canary_ndcg REAL,
    canary_ndcg_delta REAL,
    canary_score_variance REAL,
    canary_topk_churn REAL,
    created_at TEXT NOT NULL
);

-- Each log keeps its newest rows.
CREATE TRIGGER session_memories_bound AFTER INSERT ON session_memories BEGIN
    DELETE FROM session_memories WHERE id <= new.id - 1000000;
END;
CREATE TRIGGER session_scores_bound AFTER INSERT ON session_scores BEGIN
    DELETE FROM session_scores WHERE id <= new.id - 100000;
END;
CREATE TRIGGER predictor_comparisons_bound AFTER INSERT ON predictor_comparisons BEGIN
    DELETE FROM predictor_comparisons WHERE written <= new.written - 100000;
END;
CREATE TRIGGER predictor_training_log_bound AFTER INSERT ON predictor_training_log BEGIN
    DELETE FROM predictor_training_log WHERE written <= new.written - 10000;
END;
