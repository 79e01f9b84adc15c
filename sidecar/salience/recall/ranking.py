"""Putting memories in order: for a query, or for the start of a session."""

from datetime import datetime

import numpy as np
from msgspec import Struct

from salience.anticipation.predictions import COMPONENTS, components
from salience.anticipation.weights import DEFAULT_WEIGHTS
from salience.arrays import Floats, Ints, Mask, best_first
from salience.memories.features import context_features
from salience.memories.graph import slot
from salience.ranking.learner import Model
from salience.recall import gate, signals
from salience.recall.candidates import gather
from salience.recall.learning import Features, belief, contributions
from salience.recall.scene import Ask, Scene
from salience.search.index import Index

NO_FEATURES = Features([], np.zeros((0, 0), np.float32), [], [], [])
_LISTED_AT_THE_START = 100


class Ranked(Struct):
    """Candidates in no order, with an entry each in every array. Leaders come first, past the gate."""

    places: Ints
    sources: list[str]
    part_names: list[str]
    parts: Floats  # (candidates, names): their sum is the score.
    baseline: Floats  # The score, had no feedback ever been given.
    components: Floats  # (candidates, 3): the scores of the prediction.
    leads: Mask
    passes: Mask
    confidence: Floats | None = None
    features: Features = NO_FEATURES
    traversal_count: int = 0

    @property
    def scores(self) -> Floats:
        total: Floats = self.parts.sum(axis=1)
        return total

    def order(self, scores: Floats) -> Ints:
        by_score = best_first(scores)
        return by_score[np.argsort(~self.leads[by_score], kind="stable")]


def for_query(ask: Ask, model: Model, wanted: int, threshold: float | None) -> Ranked:
    """With no `threshold`, the gate is off."""
    found = gather(ask, wanted)
    scene = Scene(ask, np.array(list(found)))
    names, values = list(signals.PRIORS), signals.measure(scene)
    entities, aspects = (_slots(ask.index, column, scene.places) for column in ("entity", "aspect"))
    features = Features(names, values, entities, aspects, context_features(ask.now, 0)[:6])

    unlearned = values.astype(float)
    unlearned[:, len(signals.FROM_THE_STORE) :] = 0
    if ask.experience.lesson_count:
        never_accessed = components(ask.index, scene.places, ask.now.timestamp(), with_accesses=False)
        unlearned[:, names.index("prediction")] = never_accessed @ DEFAULT_WEIGHTS
    unlearned *= list(signals.PRIORS.values())
    part_names, parts = contributions(model, features, unlearned)

    leads = scene.is_named & ask.index["is_constraint"][scene.places]
    ranked = Ranked(
        scene.places,
        list(found.values()),
        part_names,
        parts,
        unlearned.sum(axis=1),
        scene.components,
        leads,
        np.ones(len(found), bool),
    )
    ranked.features, ranked.traversal_count = features, int(scene.is_named.sum())
    if threshold is not None:
        experience = ask.experience
        # Squared, so that a memory that is often useful cannot add up to a precedent for every query.
        verdicts = scene.tally((experience.useful - 2 * experience.harmful) * ask.likeness**2)
        # Careful feedback counts here even where the prior already has the order right.
        precedent = 3 * belief(model.care) * np.clip(verdicts, -4, 4)
        steer = parts[:, names.index("focus")] + 0.5 * (ranked.scores - ranked.baseline)
        verdict = gate.judge(scene, threshold, precedent=precedent, steer=steer)
        ranked.passes, ranked.confidence = verdict.passes, verdict.confidence
    return ranked


def for_start(
    index: Index,
    visible: Mask,
    weights: Floats,
    now: datetime,
    wanted: int,
    *,
    with_leaders: bool,
    gated: bool,
) -> Ranked:
    """By prediction, the newer first among equals. Pins and constraints lead."""
    places = np.flatnonzero(visible)[::-1]
    places = places[best_first(index["created_s"][places])]
    scores = components(index, places, now.timestamp())
    parts = scores * weights
    leads = (index["pinned"][places] | index["is_constraint"][places]) & with_leaders
    order = best_first(parts.sum(axis=1) + 2 * leads)
    firsts = np.sort(np.unique(index["fingerprint"][places[order]], return_index=True)[1])
    kept = order[firsts[: np.count_nonzero(leads) + max(wanted, _LISTED_AT_THE_START)]]
    places, parts, leads = places[kept], parts[kept], leads[kept]
    sources = np.where(leads, np.where(index["pinned"][places], "pinned", "constraint"), "prediction").tolist()
    baseline = components(index, places, now.timestamp(), with_accesses=False) @ DEFAULT_WEIGHTS
    return Ranked(
        places, sources, list(COMPONENTS), parts, baseline, scores[kept], leads, (parts.sum(axis=1) > 0) | (not gated)
    )


def _slots(index: Index, column: str, places: Ints) -> list[int]:
    codes = index[column][places].tolist()
    by_code = {code: slot(name) if (name := index.name(column, code)) else 0 for code in set(codes)}
    return [by_code[code] for code in codes]
