"""Whether to speak at all. Scores standardised within a query cannot abstain, so this uses absolute evidence.

Evidence is the log odds that a memory is the answer, against saying nothing.
"""

import math
import re

import numpy as np
from msgspec import Struct

from salience.arrays import Floats, Mask, best_first
from salience.recall.scene import Match, Scene
from salience.recall.signals.text import VERSION_COSINE

# For MiniLM. `python -m bench.fit_gate` fits them; docs/ranking.md says on what.
WEIGHTS = {
    "similarity": 6.0,
    "matched": 5.6,
    "strongest_matches": 1.9,
    "echo": 5.5,
    "is_question": -1.3,
    "store_size": 0.9,
    "bias": -8.0,
}
RIVALS = 8
_CHANCE_MATCH = 0.2  # A word's best cosine in an unrelated memory.
_FULL_STORE = 160
_PART_PENALTY = 1.0  # Reading a long prompt in several ways gives it several chances.
_CERTAIN = 2.5  # Evidence beyond this needs no lead over its rivals: they are all good answers.
_AS_GOOD, _STILL_A_VERSION, _CONTENDING = 0.4, 3.0, 3.0  # Each a distance below the best evidence.
_QUESTION = re.compile(r"^\W*(how|what|who|when|where|which|why|do|does|is|are|explain)\b|[?？]", re.IGNORECASE)


class Verdict(Struct):
    passes: Mask
    confidence: Floats


def features(match: Match, store_size: int) -> Floats:
    """(candidates, features), in the order of `WEIGHTS`."""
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
            ones,
        ]
    )


def evidence(scene: Scene) -> Floats:
    store_size, weights = int(np.count_nonzero(scene.ask.visible)), np.array(list(WEIGHTS.values()))
    by_passage = []
    for number, match in enumerate(scene.matches):
        passage, vectors = match.passage, scene.ask.index.vectors
        coverage = passage.coverage(scene.places)
        # Where the model cannot read, only shared words count: most of the query's, or several.
        by_words = 6 * coverage + 1.2 * np.minimum(match.held.sum(axis=0), 3) - 5.2
        legibility = passage.legibility * vectors.has(scene.places) if vectors else 0.0
        odds = legibility * (features(match, store_size) @ weights) + (1 - legibility) * by_words
        by_passage.append(odds - _PART_PENALTY * (number > 0) if passage.terms else np.full(len(odds), -20.0))
    best: Floats = np.max(by_passage, axis=0)
    return best


def judge(scene: Scene, threshold: float, *, precedent: Floats, steer: Floats) -> Verdict:
    """`precedent`, from feedback on like queries, adds to the evidence. `steer` only chooses among the best."""
    odds = evidence(scene) + precedent
    order = best_first(odds)
    is_version = scene.cosines[order[0]] > VERSION_COSINE
    is_version[order[0]] = True
    rivals = odds[order[~is_version[order]][: RIVALS - 1]]
    share = np.exp(odds - np.logaddexp.reduce([0, odds[order[0]], *rivals]))
    confidence = np.maximum(share, np.exp(-np.logaddexp(0, _CERTAIN - odds)))
    if confidence[order[0]] < threshold:
        return Verdict(np.zeros(len(odds), bool), confidence)
    behind = odds[order[0]] - odds
    steered = np.where(behind <= _CONTENDING, odds + steer, -np.inf)
    is_as_good = (steered >= steered.max() - _AS_GOOD) | (odds >= _CERTAIN) & (behind <= _CONTENDING / 2)
    return Verdict(is_as_good | is_version & (behind <= _STILL_A_VERSION), confidence)
