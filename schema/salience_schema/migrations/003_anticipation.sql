CREATE TABLE prediction_outcomes (
    written INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    project TEXT NOT NULL,
    -- An outcome outlives its memory and its recall, but keeps no link to them.
    memory INTEGER REFERENCES memories ON DELETE SET NULL,
    recall INTEGER REFERENCES recalls ON DELETE SET NULL,
    predicted_score REAL NOT NULL,
    was_accessed INTEGER NOT NULL,
    temporal_score REAL,
    causal_score REAL,
    frequency_score REAL,
    created_at TEXT NOT NULL
);
CREATE INDEX prediction_outcomes_by_project ON prediction_outcomes (agent_id, project);
CREATE INDEX prediction_outcomes_by_memory ON prediction_outcomes (memory);
CREATE INDEX prediction_outcomes_by_recall ON prediction_outcomes (recall);

CREATE TABLE project_weights (
    agent_id TEXT NOT NULL,
    project TEXT NOT NULL,
    temporal_weight REAL NOT NULL,
    causal_weight REAL NOT NULL,
    frequency_weight REAL NOT NULL,
    outcome_count INTEGER NOT NULL,
    last_updated TEXT,
    PRIMARY KEY (agent_id, project)
);

CREATE TABLE session_focus (
    written INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    embedder TEXT NOT NULL,
    vector BLOB NOT NULL,
    updated_at TEXT NOT NULL,
    UNIQUE (agent_id, session_id)
);
CREATE TRIGGER session_focus_bound AFTER INSERT ON session_focus BEGIN
    DELETE FROM session_focus WHERE written <= new.written - 10000;
END;

-- A simulated memory never outlives a parent.
CREATE TRIGGER parent_deleted BEFORE DELETE ON memories BEGIN
    DELETE FROM memories
    WHERE key IN (SELECT memory FROM memory_links WHERE target = old.key AND kind = 'parents');
END;
CREATE TRIGGER parent_changed AFTER UPDATE OF text, flags ON memories
WHEN new.text != old.text OR new.flags != 0 BEGIN
    DELETE FROM memories
    WHERE key IN (SELECT memory FROM memory_links WHERE target = old.key AND kind = 'parents');
END;
