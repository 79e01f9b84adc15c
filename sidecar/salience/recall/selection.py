"""From a request to its chosen memories: rank, gate, limit, cooldown, budget. Nothing is written here."""

from datetime import timedelta

import apsw
import numpy as np

from salience.anticipation import focus, weights
from salience.arrays import Floats, Ints
from salience.engine import Engine
from salience.memories.catalogue import MEMORIES, scope
from salience.memories.sql import rows_by_key
from salience.recall import block, ranking
from salience.recall.cooldown import cooling_down
from salience.recall.entry import Choice, Entry, Ranking
from salience.recall.experience import Experiences
from salience.recall.journal import Journal
from salience.recall.learning import RecallModels
from salience.recall.ranking import Ranked
from salience.recall.scene import Ask
from salience.search.index import Index
from salience.search.indexes import Indexes
from salience.search.query import QUERY_END_BYTES, Query
from salience.text.words import ends
from salience_protocol.recall import RecallParams

GATE, LIMIT, COOLDOWN, BUDGET = "gate", "limit", "cooldown", "budget"
_NEAR_MISSES = 3  # How many are listed as dropped by the gate, and by the limit.
_LOGGED_CANDIDATES = 128


def select(engine: Engine, params: RecallParams, *, with_leaders: bool = True) -> Entry:
    agent_id, query = params.agent_id, ends((params.query or "").strip(), QUERY_END_BYTES) or None
    model = engine.embedder.model() if query else None
    begun = Query(query, model) if query else None
    with engine.part(Indexes).reading(MEMORIES, agent_id) as (db, index):
        visible = scope(index, params.project, include_simulated=params.include_simulated)
        project_weights = weights.load(db, agent_id, params.project).weights
        ask = None
        if begun and visible.any():
            embedder, session_id = model.identity if model else None, params.session_id
            ask = Ask(
                *(db, index, visible, begun.read(db, index), params.now),
                experience=engine.part(Experiences).of(db, agent_id, embedder),
                project_weights=project_weights,
                focus=focus.load(db, agent_id, session_id, embedder, params.now) if embedder and session_id else None,
            )
            threshold = engine.settings.gate.threshold if params.gate else None
            ranked = ranking.for_query(ask, engine.part(RecallModels).get(agent_id), params.limit, threshold)
        else:
            ranked = ranking.for_start(
                index,
                visible,
                project_weights,
                params.now,
                params.limit,
                with_leaders=with_leaders,
                gated=params.gate,
            )
        order = ranked.order(ranked.scores)
        # Constraints come on top of a query's limit. At the start of a session they count towards it.
        room = params.limit if query else params.limit - int(ranked.leads.sum())
        entry = Entry(
            *(agent_id, params.now, params.project or None, params.session_id or None, query),
            ranking=_as_logged(index, ranked, order, project_weights),
            choices=_choices(db, index, ranked, _within_limit(ranked, order, max(0, room))),
        )
        if ask and model:
            entry.embedder, entry.vector = model.identity, ask.passages[0].vector
        if ask and ask.entities:
            entry.ranking.entity_id = index.name("entity", ask.entities[0])
        if entry.session_id:
            period = timedelta(minutes=engine.settings.cooldown.minutes)
            unwritten = engine.part(Journal).unwritten.values()
            cooling = cooling_down(db, unwritten, agent_id, entry.session_id, params.now, period)
            # After the limit, so that no weaker memory takes the place.
            for choice in entry.shown:
                choice.reason = COOLDOWN if choice.fingerprint in cooling else None
    _fit_budget(entry.shown, params.max_tokens)
    return entry


def _within_limit(ranked: Ranked, order: Ints, room: int) -> dict[int, str | None]:
    """The rows to show, then the nearest misses with their reasons."""
    others = order[~ranked.leads[order]]
    passing, failing = others[ranked.passes[others]], others[~ranked.passes[others]]
    if ranked.confidence is not None:
        failing = failing[np.argsort(-ranked.confidence[failing], kind="stable")]
    reasons: dict[int, str | None] = dict.fromkeys([*order[ranked.leads[order]].tolist(), *passing[:room].tolist()])
    reasons |= dict.fromkeys(passing[room : room + _NEAR_MISSES].tolist(), LIMIT)
    return reasons | dict.fromkeys(failing[:_NEAR_MISSES].tolist(), GATE)


def _choices(db: apsw.Connection, index: Index, ranked: Ranked, reasons: dict[int, str | None]) -> list[Choice]:
    places = ranked.places[list(reasons)]
    keys, fingerprints = index["key"][places].tolist(), index["fingerprint"][places].tolist()
    rows, parts, scores = rows_by_key(db, keys), ranked.parts[list(reasons)].tolist(), ranked.scores.tolist()
    return [
        Choice(
            rows[key],
            fingerprint,
            ranked.sources[at],
            score=scores[at],
            why={} if reason else {name: part for name, part in zip(ranked.part_names, own, strict=True) if part},
            confidence=None if ranked.confidence is None else float(ranked.confidence[at]),
            leads=bool(ranked.leads[at]),
            reason=reason,
        )
        for (at, reason), key, fingerprint, own in zip(reasons.items(), keys, fingerprints, parts, strict=True)
    ]


def _fit_budget(choices: list[Choice], max_tokens: int) -> None:
    """Whole memories only. One that does not fit leaves its room to the next."""
    room_bytes = 4 * max_tokens - block.FRAME_BYTES
    for choice in choices:
        if (size := len(block.line(choice.row).encode())) <= room_bytes:
            room_bytes -= size
        else:
            choice.reason = BUDGET


def _as_logged(index: Index, ranked: Ranked, order: Ints, project_weights: Floats) -> Ranking:
    rows, keys = order[:_LOGGED_CANDIDATES], index["key"][ranked.places]
    return Ranking(
        keys=keys[rows].tolist(),
        baseline_keys=keys[ranked.order(ranked.baseline)[:10]].tolist(),
        baseline=ranked.baseline[rows],
        features=ranked.features.take(rows.tolist()) if ranked.features.names else ranked.features,
        components=ranked.components[rows],
        project_weights=project_weights.tolist(),
        candidate_count=len(order),
        traversal_count=ranked.traversal_count,
        constraint_count=int(index["is_constraint"][ranked.places].sum()),
    )
