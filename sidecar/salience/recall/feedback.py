"""`feedback`: labels, a step of learning, a comparison with the unlearned ranking, and outcomes."""

from datetime import datetime

import numpy as np

from salience.anticipation import weights
from salience.anticipation.predictions import components
from salience.anticipation.weights import Outcome
from salience.engine import Engine
from salience.memories import sql
from salience.memories.catalogue import MEMORIES
from salience.ranking.metrics import ndcg
from salience.recall import log
from salience.recall.journal import Journal
from salience.recall.learning import RecallModels
from salience.recall.log import Logged
from salience.reports import comparisons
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
    with engine.part(Journal).writing() as db:
        if (key := log.key_of(db, agent_id, params.recall_id)) is None:
            raise BadParams(f"recall_id: there is no recall {params.recall_id!r}; use the id that recall returned")
        recall = log.read(db, key)
        labels = dict.fromkeys(sql.keys_by_id(db, agent_id, params.useful).values(), 1)
        labels |= dict.fromkeys(sql.keys_by_id(db, agent_id, params.harmful).values(), -1)
        is_first = recall.lesson is None or recall.weak
        if is_first or labels != recall.labels:
            _compare(engine, params, recall, labels)
            if recall.project:
                outcomes = _outcomes(engine, agent_id, recall, labels)
                weights.record(engine.store, agent_id, recall.project, outcomes, params.now, recall.key)
            recall.weak = False
            log.relabel(db, agent_id, recall, labels, params.now)
        if is_first:
            learn(engine, agent_id, recall, params.now)
    version = engine.part(RecallModels).get(agent_id).version
    return FeedbackResult(version, recall.predictor_ndcg, recall.baseline_ndcg)


def learn(engine: Engine, agent_id: str, recall: Logged, now: datetime) -> None:
    """One step on a labelled recall, within a write."""
    models = engine.part(RecallModels)
    model = models.get(agent_id).copy()
    recall.as_lesson().teach(model, is_new=True)
    model.version, model.last_trained = model.version + 1, format_time(now)
    models.put(agent_id, model)


def _compare(engine: Engine, params: FeedbackParams, recall: Logged, labels: dict[int, int]) -> None:
    comparisons.delete(engine.store, recall.comparison_id)
    recall.comparison_id = recall.predictor_ndcg = recall.baseline_ndcg = None
    if not (useful := {key: 1.0 for key, label in labels.items() if label > 0}):
        return
    ranking = recall.ranking
    recall.predictor_ndcg, recall.baseline_ndcg = (
        ndcg(ranking.keys, useful),
        ndcg(ranking.baseline_keys, useful),
    )
    comparison = RecordComparisonParams(
        agent_id=params.agent_id,
        now=params.now,
        session_key=recall.session_id or recall.id,
        predictor_ndcg=recall.predictor_ndcg,
        baseline_ndcg=recall.baseline_ndcg,
        project=recall.project,
        focal_entity_id=ranking.entity_id,
        focal_entity_name=sql.entity_name(engine.store.db, params.agent_id, ranking.entity_id),
        candidate_count=ranking.candidate_count,
        traversal_count=ranking.traversal_count,
        constraint_count=ranking.constraint_count,
    )
    recall.comparison_id = comparisons.insert(engine.store, comparison)


def _outcomes(engine: Engine, agent_id: str, recall: Logged, labels: dict[int, int]) -> list[Outcome]:
    """One for each memory shown or named, with its scores as they were at the recall."""
    keys = list(dict.fromkeys([*recall.shown, *labels]))
    scores = dict(zip(recall.ranking.keys, recall.ranking.components.astype(float), strict=True))
    if missed := sorted(set(keys) - scores.keys()):
        # These were no candidates, so their scores are worked out now, for the time of the recall.
        index = Index.of_keys(engine.store.db, MEMORIES, agent_id, missed)
        then_s = datetime.fromisoformat(recall.created_at).timestamp()
        scores |= zip(missed, components(index, np.arange(len(missed)), then_s), strict=True)
    return [
        Outcome(
            key,
            float(scores[key] @ recall.ranking.project_weights),
            labels.get(key, 0) > 0,
            scores[key].tolist(),
        )
        for key in keys
    ]
