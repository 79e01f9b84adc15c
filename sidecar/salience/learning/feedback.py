"""`feedback`: labels, a step of learning, a comparison with the unlearned ranking, and outcomes."""

from datetime import datetime

import numpy as np

from salience.delivery.backlog import Backlog
from salience.delivery.model import RecallModels
from salience.delivery.predictions import components
from salience.engine import Engine
from salience.learning import comparisons, labels, outcomes
from salience.learning.labels import HARMFUL, USEFUL, Recall
from salience.learning.outcomes import Outcome
from salience.notes import sql
from salience.notes.catalogue import NOTES
from salience.ranking.metrics import ndcg
from salience.search.index import Index
from salience_protocol.errors import BadParams
from salience_protocol.recall import FeedbackParams, FeedbackResult
from salience_protocol.reports import RecordComparisonParams
from salience_protocol.values import format_time


def feedback(engine: Engine, params: FeedbackParams) -> FeedbackResult:
    """Say which memories of a recall helped, and which misled. Later recalls learn from it."""
    agent_id = params.agent_id
    if both := sorted(set(params.useful) & set(params.harmful)):
        raise BadParams(f"harmful: {both[0]!r} is also in useful; name it once")
    with engine.part(Backlog).writing() as db:
        if (key := labels.key_of(db, agent_id, params.recall_id)) is None:
            raise BadParams(f"recall_id: there is no recall {params.recall_id!r}; use the id that recall returned")
        recall = labels.read(db, key)
        by_id = dict.fromkeys(params.useful, USEFUL) | dict.fromkeys(params.harmful, HARMFUL)
        keys = sql.keys_by_id(db, agent_id, by_id)
        given = {keys[id]: label for id, label in by_id.items() if id in keys}
        chunk_ids = labels.relabel_chunks(db, recall, by_id)
        is_first = recall.lesson is None or recall.weak
        if is_first or given != recall.labels:
            _compare(engine, params, recall, given)
            if recall.project:
                found = _outcomes(engine, agent_id, recall, given)
                outcomes.record(engine.store, agent_id, recall.project, found, params.now, recall.key)
            recall.weak = False
            labels.relabel(db, agent_id, recall, given, params.now)
        if is_first:
            learn(engine, agent_id, recall, params.now)
    version = engine.part(RecallModels).get(agent_id).version
    unknown = [id for id in by_id if id not in keys and id not in chunk_ids]
    return FeedbackResult(version, recall.predictor_ndcg, recall.baseline_ndcg, unknown)


def learn(engine: Engine, agent_id: str, recall: Recall, now: datetime) -> None:
    """One step on a labelled recall, within a write."""
    models = engine.part(RecallModels)
    model = models.get(agent_id).copy()
    recall.as_lesson().teach(model, is_new=True)
    model.version, model.last_trained = model.version + 1, format_time(now)
    models.put(agent_id, model)


def _compare(engine: Engine, params: FeedbackParams, recall: Recall, given: dict[int, int]) -> None:
    comparisons.delete(engine.store, recall.comparison_id)
    recall.comparison_id = recall.predictor_ndcg = recall.baseline_ndcg = None
    if not (useful := {key: 1.0 for key, label in given.items() if label == USEFUL}):
        return
    basis = recall.basis
    recall.predictor_ndcg = ndcg(basis.keys, useful)
    recall.baseline_ndcg = ndcg(basis.baseline_keys, useful)
    comparison = RecordComparisonParams(
        agent_id=params.agent_id,
        now=params.now,
        session_key=recall.session_id or recall.id,
        predictor_ndcg=recall.predictor_ndcg,
        baseline_ndcg=recall.baseline_ndcg,
        project=recall.project,
        focal_entity_id=basis.entity_id,
        focal_entity_name=sql.entity_name(engine.store.db, params.agent_id, basis.entity_id),
        candidate_count=basis.candidate_count,
        traversal_count=basis.traversal_count,
        constraint_count=basis.constraint_count,
    )
    recall.comparison_id = comparisons.insert(engine.store, comparison)


def _outcomes(engine: Engine, agent_id: str, recall: Recall, given: dict[int, int]) -> list[Outcome]:
    """One for each memory shown or named, with its scores as they were at the recall."""
    keys = list(dict.fromkeys([*recall.shown, *given]))
    scores = dict(zip(recall.basis.keys, recall.basis.components.astype(float), strict=True))
    if missed := sorted(set(keys) - scores.keys()):
        # These were no candidates, so their scores are worked out now, for the time of the recall.
        index = Index.of_keys(engine.store.db, NOTES, agent_id, missed)
        then_s = datetime.fromisoformat(recall.created_at).timestamp()
        scores |= zip(missed, components(index, np.arange(len(missed)), then_s), strict=True)
    return [
        Outcome(
            memory=key,
            predicted_score=float(scores[key] @ recall.basis.project_weights),
            was_accessed=given.get(key) == USEFUL,
            scores=scores[key].tolist(),
        )
        for key in keys
    ]
