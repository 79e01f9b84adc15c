"""Logging a host's sessions in our store, for `train_from_db` to learn from."""

from msgspec.structs import asdict

from salience.engine import Engine
from salience.notes.graph import structures
from salience.store.rows import column
from salience.store.times import stamp
from salience_protocol.errors import BadParams
from salience_protocol.structure import RecordCandidatesParams, Recorded, RecordSessionParams, Structure

_UNSTRUCTURED = dict.fromkeys(Structure.__struct_fields__)


def record_candidates(engine: Engine, params: RecordCandidatesParams) -> Recorded:
    """Log the candidates of a session, best first, with their structure as it is now."""
    session = {"agent": params.agent_id, "session": params.session_key}
    candidates = {candidate.id: candidate for candidate in params.candidates}
    with engine.store.write() as db:
        found = structures(db, params.agent_id, candidates)
        first_rank = db.execute(
            """SELECT coalesce(max(rank) + 1, 0) FROM session_memories
            WHERE session_key = :session AND agent_id = :agent""",
            session,
        ).get
        for rank, candidate in enumerate(candidates.values(), first_rank):
            db.execute(
                """INSERT INTO session_memories (agent_id, session_key, project, memory_id, source, effective_score,
                    predictor_score, final_score, rank, was_injected, created_at,
                    entity_slot, aspect_slot, is_constraint, structural_density)
                VALUES (:agent, :session, :project, :id, :source, :effective_score,
                    :predictor_score, coalesce(:predictor_score, :effective_score, 0), :rank, :was_injected, :now,
                    :entity_slot, :aspect_slot, coalesce(:is_constraint, 0), :structural_density)
                ON CONFLICT DO UPDATE SET was_injected = was_injected OR excluded.was_injected""",
                session
                | {"project": params.project, "rank": rank, "now": stamp(params.now)}
                | asdict(candidate)
                | (asdict(found[candidate.id]) if candidate.id in found else _UNSTRUCTURED),
            )
    return Recorded(len(candidates))


def record_session(engine: Engine, params: RecordSessionParams) -> Recorded:
    """Label a logged session: how well it went, and how relevant each memory was."""
    session = {"agent": params.agent_id, "session": params.session_key}
    with engine.store.write() as db:
        ids = column(
            db,
            "SELECT memory_id FROM session_memories WHERE session_key = :session AND agent_id = :agent",
            session,
        )
        if not ids:
            raise BadParams(f"session_key: {params.session_key!r} has no candidates; call record_candidates first")
        db.executemany(
            """UPDATE session_memories SET relevance_score = :relevance, agent_relevance_score = :relevance
            WHERE session_key = :session AND agent_id = :agent AND memory_id = :id""",
            [session | {"id": id, "relevance": params.relevance.get(id)} for id in ids],
        )
        db.execute(
            """INSERT OR REPLACE INTO session_scores (agent_id, session_key, project, score, confidence, created_at)
            SELECT :agent, :session, max(project), :score, :confidence, :now FROM session_memories
            WHERE session_key = :session AND agent_id = :agent""",
            session | {"score": params.score, "confidence": params.confidence, "now": stamp(params.now)},
        )
    return Recorded(len(ids))
