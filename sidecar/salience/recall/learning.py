"""The `recall` model: how it scores, how it learns, and how far it is trusted.

Usefulness reinforces itself: what is shown gets marked, and what is marked gets shown. So the learned score
is mixed with the unlearned one by a trust that it has to earn, by predicting each feedback before it learns
from it, better than chance and better than the prior, among the memories that the host could have marked.
"""

import math

import numpy as np
from msgspec import Struct

from salience.arrays import Floats
from salience.engine import Engine, Part
from salience.ranking import learner
from salience.ranking.learner import Model
from salience.ranking.metrics import log_softmax
from salience.ranking.terms import ALWAYS, Signals, Slots, Term
from salience.recall.experience import WEAK_WEIGHT
from salience.recall.signals import PRIORS
from salience.store.models import StoredModels

_TEMPERATURE = 0.5
_SURPRISE_LIMIT = 2.0  # In log odds: no single feedback decides the trust.
_DOUBT, _CONVICTION = -6.0, 12.0  # Bounds on the evidence, so that a change in the host's habits shows soon.
_SCEPTICISM = 1.0


class RecallModels(StoredModels, Part):
    def __init__(self, engine: Engine) -> None:
        StoredModels.__init__(self, engine.store.db, "recall")
        Part.__init__(self, engine)


class Features(Struct, frozen=True):
    """A ranked list as the model sees it. `values` is (candidates, names)."""

    names: list[str]
    values: Floats
    entity_slots: list[int]
    aspect_slots: list[int]
    clock: list[float]

    def signals(self) -> Signals:
        priors = np.array([PRIORS.get(name, 0.0) for name in self.names])
        return Signals(self.names, self.values, priors, stiffness=10)

    def slots(self) -> list[Slots]:
        entities, aspects = np.array(self.entity_slots, np.intp), np.array(self.aspect_slots, np.intp)
        return [
            Slots("entity", entities, ALWAYS, rate=0.1),
            Slots("aspect", aspects, ALWAYS, rate=0.1),
            Slots("entity*clock", entities, np.array(self.clock, np.float32), rate=0.05),
        ]

    def terms(self) -> list[Term]:
        return [self.signals(), *self.slots()]

    def take(self, rows: list[int]) -> "Features":
        entities, aspects = ([slots[row] for row in rows] for slots in (self.entity_slots, self.aspect_slots))
        return Features(self.names, self.values[rows], entities, aspects, self.clock)


def belief(log_odds: float) -> float:
    return 1 / (1 + math.exp(_SCEPTICISM - log_odds))


def trust(model: Model) -> float:
    return belief(min(model.care, model.edge))


def contributions(model: Model, features: Features, unlearned: Floats) -> tuple[list[str], Floats]:
    """The named parts of each score, as (candidates, names). `unlearned` has the signals' parts by the prior."""
    slots, share = features.slots(), trust(model)
    learned = features.values * features.signals().coefficients(model.weights)
    parts = [
        unlearned + share * (learned - unlearned),
        *(share * term.scores(model.weights) for term in slots),
    ]
    return [*features.names, *(term.name for term in slots)], np.column_stack(parts)


class Lesson(Struct):
    """A recall with its feedback. The arrays have an entry a candidate."""

    at: str
    features: Features
    baseline: Floats
    shown: list[bool]
    labels: Floats
    weak: bool

    @property
    def is_telling(self) -> bool:
        return bool(self.features.names) and self.labels.max(initial=0) > 0 and self.labels.min() < 1

    def scores(self, model: Model) -> Floats:
        learned = learner.total_scores(model.weights, self.features.terms())
        return self.baseline + trust(model) * (learned - self.baseline)

    def teach(self, model: Model, *, is_new: bool) -> float:
        if not self.is_telling:
            return 0.0
        size, terms = WEAK_WEIGHT if self.weak else 1.0, self.features.terms()
        if is_new:
            self._weigh_evidence(model, learner.total_scores(model.weights, terms), size)
        return learner.step(model, terms, learner.targets(self.labels, _TEMPERATURE), size)

    def _weigh_evidence(self, model: Model, learned: Floats, size: float) -> None:
        """A sequential probability ratio test (Wald, 1945), with bounds in place of stopping."""
        is_useful, shown = self.labels > 0, np.array(self.shown)
        # A host that names what it was not shown could have named anything.
        could_mark = shown | (is_useful & ~shown).any()
        by_learned, by_prior = (
            float(log_softmax(scores[could_mark])[is_useful[could_mark]].mean()) for scores in (learned, self.baseline)
        )
        by_chance = -math.log(np.count_nonzero(could_mark))

        def updated(evidence: float, rival: float) -> float:
            gain = max(-_SURPRISE_LIMIT, min(_SURPRISE_LIMIT, by_learned - rival))
            return max(_DOUBT, min(_CONVICTION, evidence + size * gain))

        model.care, model.edge = updated(model.care, by_chance), updated(model.edge, by_prior)
