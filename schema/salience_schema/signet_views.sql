-- Temporary views that give a Signet file the shape of our store, so that one set of queries reads both.
-- They read `signet_TABLE`: that table, with NULL for each column that the file lacks.
-- instant() gives a time in our spelling, and number() a finite number; each gives NULL for anything else.
-- Signet's memories and sessions are global, which a NULL agent_id stands for.

CREATE TEMP VIEW memories AS
SELECT id AS key, id, NULL AS agent_id, content AS text, project, tags, instant(created_at) AS created_at,
    coalesce(number(importance), 0.5) AS importance, coalesce(pinned, 0) != 0 AS pinned,
    max(0, coalesce(number(access_count), 0)) AS access_count,
    0 AS flags, coalesce(is_deleted, 0) != 0 AS is_deleted
FROM signet_memories;

CREATE TEMP VIEW embeddings AS
SELECT source_id AS key, 'host' AS embedder, vector, created_at
FROM signet_embeddings WHERE source_type = 'memory';

CREATE TEMP VIEW graph_attributes AS
SELECT a.agent_id, a.memory_id, s.entity_id, a.aspect_id, a.kind, a.importance, instant(a.created_at) AS created_at
FROM signet_entity_attributes AS a JOIN signet_entity_aspects AS s ON s.id = a.aspect_id
WHERE a.status = 'active';

CREATE TEMP VIEW graph_aspects AS
SELECT agent_id, entity_id, id AS aspect_id FROM signet_entity_aspects;

-- A session belongs to the agent whose comparison names it.
CREATE TEMP VIEW session_scores AS
SELECT written AS id, owner.agent_id, session_key, NULL AS project, number(score) AS score,
    number(confidence) AS confidence, instant(created_at) AS created_at
FROM signet_session_scores
LEFT JOIN (SELECT session_key, min(agent_id) AS agent_id FROM signet_predictor_comparisons GROUP BY 1) AS owner
USING (session_key);

CREATE TEMP VIEW session_memories AS
SELECT NULL AS agent_id, session_key, memory_id, source, rank, was_injected, relevance_score, agent_relevance_score,
    fts_hit_count, created_at, entity_slot, aspect_slot, is_constraint, structural_density
FROM signet_session_memories;

-- Signet counts an injection as an access.
CREATE TEMP VIEW accesses AS
SELECT NULL AS agent_id, memory_id, created_at FROM signet_session_memories WHERE was_injected;

CREATE TEMP VIEW predictor_comparisons AS
SELECT written, id, agent_id, session_key, predictor_ndcg, baseline_ndcg, predictor_won, margin, alpha, ema_updated,
    focal_entity_id, focal_entity_name, project, candidate_count, traversal_count, constraint_count,
    instant(created_at) AS created_at
FROM signet_predictor_comparisons;

CREATE TEMP VIEW predictor_training_log AS
SELECT written, id, agent_id, model_version, loss, sample_count, duration_ms, canary_ndcg, canary_ndcg_delta,
    canary_score_variance, canary_topk_churn, instant(created_at) AS created_at
FROM signet_predictor_training_log;
