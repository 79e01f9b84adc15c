"""Whether to speak at all. Each note is judged by its own log odds of being needed, so several can pass together."""

import numpy as np

from salience.arrays import Floats, Mask, sigmoid
from salience.delivery.candidates import Candidates
from salience.delivery.evidence import Evidence
from salience.delivery.gate.features import measure
from salience.delivery.model import belief
from salience.delivery.ranking import Ranking
from salience.embedding.calibration import Gate
from salience.ranking.learner import Model
from salience.text.terms import is_small_talk

# In log odds.
_HOPELESS = -20.0
_HOLDS_EVERY_TERM = 0.5  # The least for such a note: the fit sees hardly any bare keywords.
_PART_PENALTY = 1.0  # Reading a long prompt in several ways gives it several chances.
_PRECEDENT = 3.0  # For each label at this very moment.
_SUREST = 4.0  # So that feedback can overrule any match.

_MOST_NOTES_A_WORD_PICKS = 3
_MOST_PRECEDENTS = 4
_HARM_OVER_USE = 2


def judge(candidates: Candidates, ranking: Ranking, model: Model, threshold: float) -> tuple[Mask, Floats | None]:
    """Which pass, and the confidence in each where that was asked."""
    search = candidates.search
    if not search.moment.is_gated:
        return np.ones(len(candidates), bool), None
    if not search.readings:
        return ranking.scores > 0, None
    confidence = sigmoid(np.minimum(_odds(candidates), _SUREST) + _precedent(candidates, model))
    return confidence >= threshold, confidence


def is_sure(candidates: Candidates) -> Mask:
    """A prompt's every term is in the note's text, or in one cue. A lone word must pick out only a few."""
    evidence = candidates.evidence[0]
    holds_all = evidence.with_cues.holds_all > 0
    is_telling = len(evidence.rarity) > 1 or np.count_nonzero(holds_all) <= _MOST_NOTES_A_WORD_PICKS
    return holds_all & (is_telling and candidates.search.moment.kind == "prompt")


def _odds(candidates: Candidates) -> Floats:
    if is_small_talk(candidates.search.whole.terms):
        return np.full(len(candidates), _HOPELESS)
    whole, *parts = candidates.evidence
    odds = _of_reading(candidates, whole)
    for part in parts:
        if not is_small_talk(part.own.reading.terms):
            odds = np.maximum(odds, _of_reading(candidates, part) - _PART_PENALTY)
    return np.where(is_sure(candidates), np.maximum(odds, _HOLDS_EVERY_TERM), odds)


def _of_reading(candidates: Candidates, evidence: Evidence) -> Floats:
    search = candidates.search

    def by(gate: Gate) -> Floats:
        """The better of two views, so that cues never hide a note from its own words."""
        views = [evidence.with_cues, evidence.by_text] if evidence.cues else [evidence.by_text]
        logistic = search.spec.calibration.gates[gate]
        best: Floats = np.max([logistic.odds(measure(gate, search.moment, evidence, view)) for view in views], axis=0)
        return best

    if search.index.vectors is None:
        return by("words")
    legibility = evidence.own.reading.legibility * search.index.vectors.has(candidates.places)
    by_meaning = by(search.moment.manner)
    return by_meaning if (legibility == 1).all() else legibility * by_meaning + (1 - legibility) * by("words")


def _precedent(candidates: Candidates, model: Model) -> Floats:
    """What feedback at like moments adds, as far as it has proved careful."""
    search = candidates.search
    if not search.experience.lesson_count:
        return candidates.zeros()
    labels = search.experience.useful - _HARM_OVER_USE * search.experience.harmful
    # Squared, so that a note that is often useful cannot add up to a precedent for every moment.
    precedents = candidates.tally(labels * search.likeness**2)
    return _PRECEDENT * belief(model.care) * np.clip(precedents, -_MOST_PRECEDENTS, _MOST_PRECEDENTS)
