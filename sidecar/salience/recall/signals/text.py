"""Signals from what a memory says."""

import numpy as np

from salience.arrays import Floats
from salience.ranking.metrics import standardised
from salience.recall.scene import Scene
from salience.text.terms import terms_of

VERSION_COSINE = 0.8  # From here on, two memories are versions of one statement.
_TIME_WORDS = "yesterday today tomorrow tonight ago last next recently week weekend month year"


def keywords(scene: Scene) -> Floats:
    return scene.keywords


def meaning(scene: Scene) -> Floats:
    return scene.meaning


def word_match(scene: Scene) -> Floats:
    return scene.word_match


def length(scene: Scene) -> Floats:
    return standardised(np.log1p(scene["term_count"]), least_spread=0.3)


def outdated(scene: Scene) -> Floats:
    """A later memory says nearly the same, and is about as relevant."""
    created_s, relevance = scene["created_s"], scene.relevance
    is_later_version = (scene.cosines > VERSION_COSINE) & (created_s > created_s[:, None])
    return np.where((is_later_version & (np.abs(relevance - relevance[:, None]) < 0.6)).any(axis=1), 1.0, 0.0)


def tells_when(scene: Scene) -> Floats:
    """The query asks when, and the memory holds a phrase of time."""
    if not scene.ask.text.lstrip().lower().startswith(("when ", "how long ")):
        return np.zeros(len(scene.places))
    index = scene.ask.index
    holders = [index.postings(scene.ask.db, terms_of(word)[0]).places for word in _TIME_WORDS.split()]
    return np.isin(scene.places, np.concatenate(holders)) * 1.0
