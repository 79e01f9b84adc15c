"""Whether to speak at all. Scores standardised within a query cannot abstain, so this uses absolute evidence.

Evidence is the log odds that a note is the answer, against saying nothing.
"""

import math
import re

import numpy as np

from salience.arrays import Floats, Mask, best_first
from salience.delivery.candidates import Candidates, Match
from salience.delivery.model import belief
from salience.delivery.ranking import Ranking
from salience.ranking.learner import Model
from salience.text.stop_words import SMALL_TALK
from salience.text.terms import stems

RIVALS = 8
_FULL_STORE = 160
_PART_PENALTY = 1.0
_LONG_MEMORY_TERMS = 40
_HOPELESS = -20.0
_HOLDS_EVERY_TERM = 0.5  # The least for such a note, since the fit saw hardly any bare keywords.
_SMALL_TALK = frozenset(stems(SMALL_TALK))
_CERTAIN = 2.5  # Evidence beyond this needs no lead over its rivals: they are all good answers.
_AS_GOOD, _STILL_A_VERSION, _CONTENDING = 0.4, 3.0, 3.0  # Each a distance below the best evidence.
_QUESTION = re.compile(r"\W*(how|what|who|when|where|which|why|do|does|is|are|explain)\b", re.IGNORECASE)


def features(candidates: Candidates, match: Match) -> dict[str, Floats]:
    rarity, ones = match.reading.rarity, np.ones(len(candidates))
    chance = candidates.search.spec.word_cosines.chance
    damped = rarity / math.sqrt(rarity.sum() + 1)
    store_size = int(np.count_nonzero(candidates.search.visible))
    # A word that many notes match, as a project's name does, singles out none.
    commonplace = np.sort(match.best, axis=1)[:, -4:-3] if len(ones) >= 4 else chance
    return {
        "similarity": match.similarity,
        "matched": damped @ (match.best - chance),
        "singled_out": damped @ np.maximum(match.best - commonplace, 0),
        "echo": match.echo,
        "length": np.log(candidates["term_count"].clip(4, _LONG_MEMORY_TERMS)),
        "is_question": ones * bool(_QUESTION.match(match.reading.text)),
        "store_size": ones * math.log(min(max(store_size, 10), _FULL_STORE) / _FULL_STORE),
    }


def _of_passage(candidates: Candidates, match: Match) -> Floats:
    if not _says_something(match):
        return np.full(len(candidates), _HOPELESS)
    vectors, calibration = candidates.search.index.vectors, candidates.search.spec.calibration
    legibility = match.reading.legibility * vectors.has(candidates.places) if vectors else 0.0
    words = {
        "coverage": match.reading.coverage(candidates.places),
        "shared_words": np.minimum(match.held.sum(axis=0), 3),
    }
    odds: Floats = legibility * calibration.notes.odds(features(candidates, match))
    return odds + (1 - legibility) * calibration.notes_by_words.odds(words)


def evidence(candidates: Candidates) -> Floats:
    whole, *parts = candidates.matches
    # Reading a long prompt in several ways gives it several chances, which a penalty makes up for.
    odds = np.max(
        [_of_passage(candidates, whole), *(_of_passage(candidates, part) - _PART_PENALTY for part in parts)], axis=0
    )
    floored: Floats = np.where(whole.held.all(axis=0), np.maximum(odds, _HOLDS_EVERY_TERM), odds)
    return floored if _says_something(whole) else np.full(len(odds), _HOPELESS)


def _says_something(match: Match) -> bool:
    return not _SMALL_TALK.issuperset(match.reading.terms)


def judge(candidates: Candidates, ranking: Ranking, model: Model, threshold: float) -> tuple[Mask, Floats | None]:
    """Which pass, and with what confidence."""
    search = candidates.search
    if not search.moment.is_gated:
        return np.ones(len(candidates), bool), None
    if not search.readings:
        return ranking.scores > 0, None
    tally = candidates.tally((search.experience.useful - 2 * search.experience.harmful) * search.likeness**2)
    precedent = 3 * belief(model.care) * np.clip(tally, -4, 4)
    steer = ranking.parts[:, ranking.part_names.index("focus")] + 0.5 * (ranking.scores - ranking.baseline)
    odds = evidence(candidates) + precedent
    order = best_first(odds)
    (ones, versions), others, held = candidates.versions, order[1:], candidates.whole.held
    is_version = np.isin(np.arange(len(odds)), versions[ones == order[0]])
    # Memories that each hold all of a phrase are so many answers, and no reason to doubt one another.
    is_complete = held.all(axis=0) & (len(held) > 1) & held[:, order[0]].all()
    is_rival = ~(is_version | is_complete)[others] & (
        candidates.cosines(order[:1], others)[0] < search.spec.cosines.near_copy
    )
    rivals = odds[others[is_rival][: RIVALS - 1]]
    share = np.exp(odds - np.logaddexp.reduce([0, odds[order[0]], *rivals]))
    confidence = np.maximum(share, np.exp(-np.logaddexp(0, _CERTAIN - odds)))
    if confidence[order[0]] < threshold:
        return np.zeros(len(odds), bool), confidence
    behind = odds[order[0]] - odds
    steered = np.where(behind <= _CONTENDING, odds + steer, -np.inf)
    is_as_good = (steered >= steered.max() - _AS_GOOD) | (odds >= _CERTAIN) & (behind <= _CONTENDING / 2)
    return is_as_good | is_version & (behind <= _STILL_A_VERSION), confidence
