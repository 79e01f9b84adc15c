"""`recall`, and the methods around it."""

from msgspec import UNSET

from salience.anticipation.predictions import COMPONENTS
from salience.engine import Engine
from salience.memories.catalogue import SIMULATED
from salience.recall import block, cooldown, log
from salience.recall.journal import Journal
from salience.recall.selection import BUDGET, select
from salience_protocol.anticipation import Prediction, Predictions, PredictionsParams
from salience_protocol.common import count_tokens
from salience_protocol.recall import (
    Dropped,
    ListRecallsParams,
    LoggedRecalls,
    Recalled,
    RecallParams,
    RecallResult,
    ResetSessionParams,
    ResetSessionResult,
)


def recall(engine: Engine, params: RecallParams) -> RecallResult:
    """Find the memories that belong in the context for a prompt. It gives none where none fits."""
    entry = select(engine, params)
    recall_id = engine.part(Journal).add(entry)
    memories = [
        Recalled(
            *(choice.row.id, choice.row.text, choice.score, choice.source),
            simulated=bool(choice.row.flags & SIMULATED),
            why=choice.why if params.explain else UNSET,
            confidence=choice.confidence if params.explain and choice.confidence is not None else UNSET,
        )
        for choice in entry.shown
    ]
    dropped = [
        Dropped(choice.row.id, choice.reason, choice.confidence)
        for choice in entry.choices
        if choice.reason and (params.explain or (choice.leads and choice.reason == BUDGET))
    ]
    text = block.render(recall_id, [block.line(choice.row) for choice in entry.shown])
    return RecallResult(recall_id, memories, text, count_tokens(text), dropped)


def update_predictions(engine: Engine, params: PredictionsParams) -> Predictions:
    """Predict which memories a project will need next, from their use and their links."""
    unbounded = RecallParams(
        agent_id=params.agent_id,
        now=params.now,
        project=params.project,
        limit=params.limit,
        max_tokens=2**53,
        gate=False,
    )
    entry = select(engine, unbounded, with_leaders=False)
    weights = dict(zip(COMPONENTS, entry.ranking.project_weights, strict=True))
    items = [
        # Rounded, so that a score divided by its weight again is still within 0 to 1.
        Prediction(c.row.id, c.row.text, c.score, *(round(c.why.get(n, 0.0) / w, 12) for n, w in weights.items()))
        for c in entry.shown
    ]
    return Predictions(engine.part(Journal).add(entry), items)


def list_recalls(engine: Engine, params: ListRecallsParams) -> LoggedRecalls:
    """List what recent recalls injected and left out, and why, newest first."""
    engine.part(Journal).flush()
    with engine.store.read() as db:
        return LoggedRecalls(log.listing(db, params))


def reset_session(engine: Engine, params: ResetSessionParams) -> ResetSessionResult:
    """End a session's cooldowns, as after its context was compacted."""
    with engine.part(Journal).writing() as db:
        return ResetSessionResult(cooldown.clear(db, params.agent_id, params.session_id))
