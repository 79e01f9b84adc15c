"""The methods on the path. Each turns its params into a moment, and the delivery into its result."""

from msgspec import UNSET

from salience.delivery import block, budget, chunks, cooldown, log
from salience.delivery.backlog import Backlog
from salience.delivery.items import Given, Item, kind_of, name_of, on_notes, shown
from salience.delivery.moment import NO_BUDGET, Moment
from salience.delivery.path import deliver
from salience.delivery.predictions import COMPONENTS
from salience.documents import profiles, sql
from salience.documents.search import search_warnings
from salience.engine import Engine
from salience.search.query import QUERY_END_BYTES, Query
from salience.settings import Profile
from salience.text.words import ends
from salience_protocol.anticipation import Prediction, Predictions, PredictionsParams
from salience_protocol.common import count_tokens
from salience_protocol.knowledge import (
    AssembleContextParams,
    AssembledContext,
    Chunk,
    SearchParams,
    SearchResult,
    Section,
)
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
    text = _as_read(params.query)
    moment = Moment(
        kind="prompt" if text else "start",
        agent_id=params.agent_id,
        now=params.now,
        text=text,
        project=params.project,
        session_id=params.session_id or None,
        limit=params.limit,
        max_tokens=params.max_tokens,
        is_gated=params.gate,
        with_simulated=params.include_simulated,
    )
    delivery = deliver(engine, moment)
    memories = [
        Recalled(
            id=note.id,
            text=note.text,
            score=verdict.score,
            source=verdict.source,
            simulated=note.is_simulated,
            why=verdict.why if params.explain else UNSET,
            confidence=verdict.confidence if params.explain and verdict.confidence is not None else UNSET,
        )
        for note, verdict in on_notes(shown(delivery.verdicts))
    ]
    dropped = [
        Dropped(note.id, verdict.reason, verdict.confidence)
        for note, verdict in on_notes(delivery.verdicts)
        if verdict.reason and (params.explain or (verdict.leads and verdict.reason == "budget"))
    ]
    written = block.write((verdict.item for verdict in shown(delivery.verdicts)), "xml", delivery.recall_id)
    return RecallResult(delivery.recall_id, memories, written, count_tokens(written), dropped)


def update_predictions(engine: Engine, params: PredictionsParams) -> Predictions:
    """Predict which memories a project will need next, from their use and their links."""
    moment = Moment(
        kind="forecast",
        agent_id=params.agent_id,
        now=params.now,
        project=params.project,
        limit=params.limit,
        max_tokens=NO_BUDGET,
        is_gated=False,
    )
    delivery = deliver(engine, moment)
    weights = dict(zip(COMPONENTS, delivery.basis.project_weights, strict=True))
    items = []
    for note, verdict in on_notes(shown(delivery.verdicts)):
        # Rounded, so that a part divided by its weight again is still within 0 to 1.
        scores = {f"{name}_score": round(verdict.why.get(name, 0.0) / weight, 12) for name, weight in weights.items()}
        items.append(Prediction(note.id, note.text, verdict.score, **scores))
    return Predictions(delivery.recall_id, items)


def assemble_context(engine: Engine, params: AssembleContextParams) -> AssembledContext:
    """Put everything that a prompt needs into one block, dropping whole items until it fits."""
    text, limits = _as_read(params.query), profiles.resolve(engine.settings, params.provider, Profile())
    moment = Moment(
        kind="prompt" if text else "start",
        agent_id=params.agent_id,
        now=params.now,
        text=text,
        project=params.project,
        session_id=params.session_id or None,
        max_tokens=params.max_tokens,
        documents=limits,
        domains=params.domains,
    )
    core = sql.core_texts(engine.store.db, params.agent_id)
    given = [Given("core", name, "\n\n".join(texts)) for name, texts in core.items()]
    if params.signals.strip():
        given.append(Given("signals", "signals", params.signals))
    given += [Given("skill", skill.name, skill.text) for skill in params.skills]
    delivery = deliver(engine, moment, given)

    def section(item: Item) -> Section:
        entry = block.entry(item, limits.markup)
        return Section(kind_of(item), name_of(item), count_tokens(entry[:-1] if isinstance(item, Given) else entry))

    kept = block.in_order(verdict.item for verdict in shown(delivery.verdicts))
    dropped = budget.in_dropping_order(verdict for verdict in delivery.verdicts if verdict.reason == "budget")
    written = block.write(kept, limits.markup, delivery.recall_id)
    return AssembledContext(
        text=written,
        tokens=count_tokens(written),
        sections=[section(item) for item in kept],
        dropped=[section(verdict.item) for verdict in dropped],
        recall_id=delivery.recall_id,
        warnings=search_warnings(engine),
    )


def search_knowledge(engine: Engine, params: SearchParams) -> SearchResult:
    """Search the project's indexed documents, and give the best excerpts within a token budget."""
    given = Profile(params.limit, params.min_similarity, params.max_tokens)
    limits = profiles.resolve(engine.settings, params.provider, given)
    moment = Moment(kind="prompt", agent_id=params.agent_id, now=params.now, domains=params.domains)
    verdicts = chunks.judge(engine, moment, Query(params.query, engine.embedder), limits, with_core=True)
    found = [verdict.item for verdict in verdicts if isinstance(verdict.item, Chunk)]
    written = block.write(found, limits.markup)
    return SearchResult(found, written, count_tokens(written), search_warnings(engine))


def list_recalls(engine: Engine, params: ListRecallsParams) -> LoggedRecalls:
    """List what recent recalls injected and left out, and why, newest first."""
    engine.part(Backlog).flush()
    with engine.store.read() as db:
        return LoggedRecalls(log.listing(db, params))


def reset_session(engine: Engine, params: ResetSessionParams) -> ResetSessionResult:
    """End a session's cooldowns, as after its context was compacted."""
    with engine.part(Backlog).writing() as db:
        return ResetSessionResult(cooldown.clear(db, params.agent_id, params.session_id))


def _as_read(query: str | None) -> str:
    return ends((query or "").strip(), QUERY_END_BYTES)
