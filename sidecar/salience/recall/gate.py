"""Whether to speak at all. Scores standardised within a query cannot abstain, so this uses absolute evidence.

Evidence is the log odds that a memory is the answer, against saying nothing.
"""

import math
import re

import numpy as np
from msgspec import Struct

from salience.arrays import Floats, Mask, best_first
from salience.recall.scene import Match, Scene

# For MiniLM. `python -m bench.fit_gate` fits them; docs/ranking.md says on what.
WEIGHTS = {
    "similarity": 6.0,
    "matched": 5.6,
    "strongest_matches": 1.9,
    "echo": 5.5,
    "is_question": -1.3,
    "store_size": 0.9,
    "is_part": -1.0,
    "bias": -8.0,
}
RIVALS = 8
_CHANCE_MATCH = 0.2  # A word's best cosine in an unrelated memory.
_FULL_STORE = 160
_NEAR_COPY_COSINE = 0.8
_LONG_MEMORY_TERMS = 40
_COMPLETE, _HOPELESS = 0.5, -20.0
_CERTAIN = 2.5  # Evidence beyond this needs no lead over its rivals: they are all good answers.
_AS_GOOD, _STILL_A_VERSION, _CONTENDING = 0.4, 3.0, 3.0  # Each a distance below the best evidence.
_QUESTION = re.compile(r"^\W*(how|what|who|when|where|which|why|do|does|is|are|explain)\b|[?？]", re.IGNORECASE)


class Verdict(Struct):
    passes: Mask
    confidence: Floats


def _features(match: Match, store_size: int, *, is_part: bool) -> Floats:
    rarity, ones = match.passage.rarity, np.ones(len(match.similarity))
    return np.column_stack(
        [
            match.similarity,
            rarity @ (match.best - _CHANCE_MATCH) / math.sqrt(rarity.sum() + 1),
            np.sort(rarity[:, None] * match.best, axis=0)[-3:].sum(axis=0),
            match.echo,
            # A task is helped by a related note. A question is helped only by its answer.
            ones * bool(_QUESTION.search(match.passage.text)),
            # The fewer notes there are, the likelier it is that the closest is a near miss.
            ones * math.log(min(max(store_size, 10), _FULL_STORE) / _FULL_STORE),
            # Reading a long prompt in several ways gives it several chances.
            ones * is_part,
            ones,
        ]
    )


def features(scene: Scene) -> Floats:
    """(candidates, features), in the order of `WEIGHTS`. Each candidate's are from the passage that suits it best."""
    size = int(np.count_nonzero(scene.ask.visible))
    found = np.array([_features(match, size, is_part=number > 0) for number, match in enumerate(scene.matches)])
    best: Floats = found[(found @ list(WEIGHTS.values())).argmax(axis=0), np.arange(len(scene.places))]
    return best


def _by_words(match: Match, scene: Scene) -> Floats:
    """Evidence from shared words alone: most of the query's, or several."""
    odds: Floats = 6 * match.passage.coverage(scene.places) + 1.2 * np.minimum(match.held.sum(axis=0), 3) - 5.2
    return odds


def evidence(scene: Scene) -> Floats:
    whole, vectors = scene.matches[0], scene.ask.index.vectors
    if not whole.passage.terms:
        return np.full(len(scene.places), _HOPELESS)
    by_model = features(scene) @ list(WEIGHTS.values())
    legibility = whole.passage.legibility * vectors.has(scene.places) if vectors else np.zeros(len(by_model))
    by_words = np.max([_by_words(match, scene) for match in scene.matches], axis=0)
    odds = legibility * by_model + (1 - legibility) * by_words
    # One vector blurs a long memory, so that holding every word of a query is the better evidence.
    is_complete = whole.held.all(axis=0) & (len(whole.held) >= 2) & (scene["term_count"] > _LONG_MEMORY_TERMS)
    return np.where(is_complete, np.maximum(odds, _COMPLETE), odds)


def judge(scene: Scene, threshold: float, *, precedent: Floats, steer: Floats) -> Verdict:
    """`precedent`, from feedback on like queries, adds to the evidence. `steer` only chooses among the best."""
    odds = evidence(scene) + precedent
    order = best_first(odds)
    is_version, others = scene.versions[order[0]], order[1:]
    is_rival = ~is_version & (scene.cosines[order[0]] < _NEAR_COPY_COSINE)
    rivals = odds[others[is_rival[others]][: RIVALS - 1]]
    share = np.exp(odds - np.logaddexp.reduce([0, odds[order[0]], *rivals]))
    confidence = np.maximum(share, np.exp(-np.logaddexp(0, _CERTAIN - odds)))
    if confidence[order[0]] < threshold:
        return Verdict(np.zeros(len(odds), bool), confidence)
    behind = odds[order[0]] - odds
    steered = np.where(behind <= _CONTENDING, odds + steer, -np.inf)
    is_as_good = (steered >= steered.max() - _AS_GOOD) | (odds >= _CERTAIN) & (behind <= _CONTENDING / 2)
    return Verdict(is_as_good | is_version & (behind <= _STILL_A_VERSION), confidence)
