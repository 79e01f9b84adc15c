"""Whether to speak at all. Scores standardised within a query cannot abstain, so this uses absolute evidence.

Evidence is the log odds that a memory is the answer, against saying nothing.
"""

import math
import re

import numpy as np
from msgspec import Struct

from salience.arrays import Floats, Mask, best_first
from salience.recall.scene import Match, Scene
from salience.text.stop_words import SMALL_TALK
from salience.text.terms import stems

# For MiniLM. `python -m bench.fit_gate` fits them; docs/ranking.md says on what.
WEIGHTS = {
    "similarity": 4.8,
    "matched": 3.8,
    "singled_out": 5.4,
    "echo": 10.9,
    "length": 1.4,
    "is_question": -1.7,
    "store_size": 1.3,
    "bias": -10.25,
}
RIVALS = 8
_CHANCE_MATCH = 0.2  # A word's best cosine in an unrelated memory.
_FULL_STORE = 160
_NEAR_COPY_COSINE = 0.8
_PART_PENALTY = 1.0
_LONG_MEMORY_TERMS = 40
_HOPELESS = -20.0
_HOLDS_EVERY_TERM = 0.5  # The least for such a memory, since the fit saw hardly any bare keywords.
_SMALL_TALK = frozenset(stems(SMALL_TALK))
_CERTAIN = 2.5  # Evidence beyond this needs no lead over its rivals: they are all good answers.
_AS_GOOD, _STILL_A_VERSION, _CONTENDING = 0.4, 3.0, 3.0  # Each a distance below the best evidence.
_QUESTION = re.compile(r"\W*(how|what|who|when|where|which|why|do|does|is|are|explain)\b", re.IGNORECASE)


class Verdict(Struct):
    passes: Mask
    confidence: Floats


def features(scene: Scene, match: Match) -> Floats:
    """(candidates, features), in the order of `WEIGHTS`."""
    rarity, ones = match.passage.rarity, np.ones(len(scene.places))
    damped = rarity / math.sqrt(rarity.sum() + 1)
    store_size = int(np.count_nonzero(scene.ask.visible))
    # A word that many memories match, as a project's name does, singles out none.
    commonplace = np.sort(match.best, axis=1)[:, -4:-3] if len(ones) >= 4 else _CHANCE_MATCH
    return np.column_stack(
        [
            match.similarity,
            damped @ (match.best - _CHANCE_MATCH),
            damped @ np.maximum(match.best - commonplace, 0),
            match.echo,
            np.log(scene["term_count"].clip(4, _LONG_MEMORY_TERMS)),
            # A task is helped by a related note. A question is helped only by its answer.
            ones * bool(_QUESTION.match(match.passage.text)),
            # The fewer notes there are, the likelier it is that the closest is a near miss.
            ones * math.log(min(max(store_size, 10), _FULL_STORE) / _FULL_STORE),
            ones,
        ]
    )


def _by_words(scene: Scene, match: Match) -> Floats:
    """Evidence from shared words alone: most of the query's, or several."""
    odds: Floats = 6 * match.passage.coverage(scene.places) + 1.2 * np.minimum(match.held.sum(axis=0), 3) - 5.2
    return odds


def _of_passage(scene: Scene, match: Match) -> Floats:
    if not _says_something(match):
        return np.full(len(scene.places), _HOPELESS)
    vectors = scene.ask.index.vectors
    legibility = match.passage.legibility * vectors.has(scene.places) if vectors else 0.0
    odds: Floats = legibility * (features(scene, match) @ list(WEIGHTS.values()))
    return odds + (1 - legibility) * _by_words(scene, match)


def evidence(scene: Scene) -> Floats:
    whole, *parts = scene.matches
    # Reading a long prompt in several ways gives it several chances, which a penalty makes up for.
    odds = np.max([_of_passage(scene, whole), *(_of_passage(scene, part) - _PART_PENALTY for part in parts)], axis=0)
    floored: Floats = np.where(whole.held.all(axis=0), np.maximum(odds, _HOLDS_EVERY_TERM), odds)
    return floored if _says_something(whole) else np.full(len(odds), _HOPELESS)


def _says_something(match: Match) -> bool:
    return not _SMALL_TALK.issuperset(match.passage.terms)


def judge(scene: Scene, threshold: float, *, precedent: Floats, steer: Floats) -> Verdict:
    """`precedent`, from feedback on like queries, adds to the evidence. `steer` only chooses among the best."""
    odds = evidence(scene) + precedent
    order = best_first(odds)
    (ones, versions), others, held = scene.versions, order[1:], scene.matches[0].held
    is_version = np.isin(np.arange(len(odds)), versions[ones == order[0]])
    # Memories that each hold all of a phrase are so many answers, and no reason to doubt one another.
    is_complete = held.all(axis=0) & (len(held) > 1) & held[:, order[0]].all()
    is_rival = ~(is_version | is_complete)[others] & (scene.cosines(order[:1], others)[0] < _NEAR_COPY_COSINE)
    rivals = odds[others[is_rival][: RIVALS - 1]]
    share = np.exp(odds - np.logaddexp.reduce([0, odds[order[0]], *rivals]))
    confidence = np.maximum(share, np.exp(-np.logaddexp(0, _CERTAIN - odds)))
    if confidence[order[0]] < threshold:
        return Verdict(np.zeros(len(odds), bool), confidence)
    behind = odds[order[0]] - odds
    steered = np.where(behind <= _CONTENDING, odds + steer, -np.inf)
    is_as_good = (steered >= steered.max() - _AS_GOOD) | (odds >= _CERTAIN) & (behind <= _CONTENDING / 2)
    return Verdict(is_as_good | is_version & (behind <= _STILL_A_VERSION), confidence)
