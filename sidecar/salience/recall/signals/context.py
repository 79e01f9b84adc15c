"""Signals from where a memory stands: in its session, in the graph, and in time."""

import numpy as np

from salience.anticipation.predictions import components
from salience.arrays import Floats
from salience.ranking.metrics import standardised
from salience.recall.scene import Scene, sessions
from salience.search.index import NO_NAME, Index
from salience.store.times import DAY_S


def follows(scene: Scene) -> Floats:
    return scene.relevance_at(scene.ask.index.derived(sessions).before[scene.places])


def precedes(scene: Scene) -> Floats:
    return scene.relevance_at(scene.ask.index.derived(sessions).after[scene.places])


def replies(scene: Scene) -> Floats:
    """It follows a relevant memory of another entity. In a dialogue, the question holds the topic's words."""
    before = scene.ask.index.derived(sessions).before[scene.places]
    return np.where(scene.ask.index["entity"][before] != scene["entity"], scene.relevance_at(before), 0.0)


def session(scene: Scene) -> Floats:
    """The relevance of its session's best. A memory without a session is one of its own."""
    codes = scene["session"]
    best: Floats = np.where((codes == codes[:, None]) & (codes != NO_NAME), scene.relevance, 0).max(axis=1)
    return np.maximum(best, scene.relevance)


def named(scene: Scene) -> Floats:
    return scene.is_named * 1.0


def dated(scene: Scene) -> Floats:
    """It was written in the period that the query names, or within days of it."""
    if (period := scene.ask.period_s) is None:
        return np.zeros(len(scene.places))
    away_s = np.maximum(np.maximum(period[0] - scene["created_s"], scene["created_s"] - period[1]), 0)
    nearness: Floats = np.exp(-away_s / (5 * DAY_S))
    return nearness


def age(scene: Scene) -> Floats:
    days = np.maximum(scene.ask.now.timestamp() - scene["created_s"], 0) / DAY_S
    return standardised(np.log1p(days), least_spread=0.5)


def importance(scene: Scene) -> Floats:
    return 2 * scene["importance"] - 1


def pinned(scene: Scene) -> Floats:
    return scene["pinned"] * 1.0


def constraint(scene: Scene) -> Floats:
    return scene["is_constraint"] * 1.0


def simulated(scene: Scene) -> Floats:
    return np.where(scene["flags"] != 0, 1.0, 0.0)


def _entity_sizes(index: Index) -> Floats:
    sizes: Floats = np.log1p(np.bincount(index["entity"] - NO_NAME, index["alive"]))
    sizes[0] = 0
    return sizes


def density(scene: Scene) -> Floats:
    sizes = scene.ask.index.derived(_entity_sizes)
    return standardised(sizes[scene.ask.index["entity"][scene.places] - NO_NAME], least_spread=1)


def prediction(scene: Scene) -> Floats:
    ask = scene.ask
    return components(ask.index, scene.places, ask.now.timestamp()) @ ask.project_weights


def focus(scene: Scene) -> Floats:
    """Closeness to the agent's latest replies. The less the query says itself, the more this counts."""
    if scene.ask.focus is None or scene.vectors is None:
        return np.zeros(len(scene.places))
    vagueness = 2 / max(2, len(scene.ask.passages[0].terms))
    return vagueness * scene.ask.focus.strength * np.maximum(scene.vectors @ scene.ask.focus.vector, 0)
