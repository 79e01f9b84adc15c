-- A learned cue is the moment of a recall for which feedback named the note. A written cue has neither column.
-- The `place` of a learned one is the note's in that recall's ranking, and -1 if it had none.
ALTER TABLE cues ADD COLUMN recall INTEGER REFERENCES recalls ON DELETE CASCADE;
ALTER TABLE cues ADD COLUMN label INTEGER; -- 1 useful, -1 harmful
CREATE INDEX cues_by_recall ON cues (recall) WHERE recall IS NOT NULL;

-- The fingerprint of a recall's moment, once feedback has made a cue of it.
ALTER TABLE recalls ADD COLUMN cue_fingerprint INTEGER;

-- A prompt that quotes a forgotten note is no cue of another.
DROP TRIGGER memory_unquoted;
CREATE TRIGGER memory_unquoted BEFORE DELETE ON memories BEGIN
    UPDATE recalls SET query = replace(query, old.text, '[forgotten]')
    WHERE instr(query, old.text) AND key IN (
        SELECT recall FROM recall_memories WHERE memory = old.key
        UNION ALL SELECT recall FROM labels WHERE memory = old.key
    );
END;
CREATE TRIGGER recall_reworded AFTER UPDATE OF query ON recalls WHEN new.query != old.query BEGIN
    DELETE FROM cues WHERE recall = old.key;
    UPDATE recalls SET cue_fingerprint = NULL WHERE key = old.key;
END;

-- It rises when a recall with labels is forgotten, which tells every process to read its lessons again.
CREATE TABLE erased_lessons (erased INTEGER NOT NULL);
INSERT INTO erased_lessons VALUES (0);

-- The `recall` model as it was before its latest step, so that replacing that feedback can take the step back.
CREATE TABLE last_steps (
    agent_id TEXT PRIMARY KEY,
    recall INTEGER NOT NULL,
    model BLOB NOT NULL
);

-- Usage holds counts and no text, and outlives the log. A tally is one minute of one session.
CREATE TABLE tallies (
    key INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL,
    minute TEXT NOT NULL,
    project TEXT NOT NULL, -- Empty for none, as is the session.
    session_id TEXT NOT NULL,
    last_at TEXT NOT NULL,
    moments INTEGER NOT NULL,
    injections INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    holds INTEGER NOT NULL,
    used INTEGER NOT NULL DEFAULT 0,
    harmful INTEGER NOT NULL DEFAULT 0,
    UNIQUE (agent_id, minute, project, session_id)
);

CREATE TABLE memory_tallies (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    tally INTEGER NOT NULL REFERENCES tallies,
    injected INTEGER NOT NULL DEFAULT 0,
    used INTEGER NOT NULL DEFAULT 0,
    harmful INTEGER NOT NULL DEFAULT 0,
    last_injected TEXT,
    PRIMARY KEY (memory, tally)
) WITHOUT ROWID;

-- Null for a forecast, and for a recall from before usage was counted.
ALTER TABLE recalls ADD COLUMN tally INTEGER;

-- How many notes and chunks a recall showed, which stays true when one of them is forgotten.
ALTER TABLE recalls ADD COLUMN injected INTEGER NOT NULL DEFAULT 0;
UPDATE recalls SET injected = (SELECT count(*) FROM recall_memories WHERE recall = key AND reason IS NULL)
    + (SELECT count(*) FROM recall_chunks WHERE recall = key AND reason IS NULL);
