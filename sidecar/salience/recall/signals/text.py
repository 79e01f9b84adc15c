"""Signals from what a memory says."""

import numpy as np

from salience.arrays import Floats
from salience.ranking.metrics import standardised
from salience.recall.scene import Scene
from salience.text.terms import terms_of

_TIME_WORDS = "yesterday today tomorrow tonight ago last next recently week weekend month year"


def keywords(scene: Scene) -> Floats:
    return scene.keywords


def meaning(scene: Scene) -> Floats:
    return scene.meaning


def word_match(scene: Scene) -> Floats:
    return scene.word_match


def length(scene: Scene) -> Floats:
    return scene.length


def padding(scene: Scene) -> Floats:
    """Its length, where no word matches well: a long memory then wins only by having more words to try."""
    return scene.weakness * scene.length


def gist(scene: Scene) -> Floats:
    """Where no word matches well, what counts is whether the whole memory is about the query."""
    return scene.weakness * (scene.meaning + standardised(scene.matches[0].echo, least_spread=0.02))


def outdated(scene: Scene) -> Floats:
    """There is a later version of it."""
    (ones, others), is_outdated = scene.versions, np.zeros(len(scene.places))
    is_outdated[ones[scene["created_s"][ones] < scene["created_s"][others]]] = 1
    return is_outdated


def asks(scene: Scene) -> Floats:
    """It ends in a question, which is seldom an answer."""
    return scene["is_question"] * 1.0


def tells_when(scene: Scene) -> Floats:
    """The query asks when, and the memory holds a phrase of time."""
    if not scene.ask.text.lstrip().lower().startswith(("when ", "how long ")):
        return np.zeros(len(scene.places))
    index = scene.ask.index
    holders = [index.postings(scene.ask.db, terms_of(word)[0]).places for word in _TIME_WORDS.split()]
    return np.isin(scene.places, np.concatenate(holders)) * 1.0
