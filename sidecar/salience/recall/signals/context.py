"""Signals from where a memory stands: in its session, in the graph, and in time."""

import numpy as np

from salience.arrays import Floats, Ints
from salience.ranking.metrics import standardised
from salience.recall.scene import Scene
from salience.search.index import NO_NAME, Index
from salience.store.times import DAY_S


def follows(scene: Scene) -> Floats:
    return scene.look_up(scene.relevance, scene.before)


def precedes(scene: Scene) -> Floats:
    return scene.look_up(scene.relevance, scene.after)


def _in_dialogue(scene: Scene, neighbours: Ints) -> Ints:
    """Those of another entity, as the turns of two speakers are."""
    return np.where(scene.ask.index["entity"][neighbours] != scene["entity"], neighbours, -1)


def replies(scene: Scene) -> Floats:
    """It answers a relevant turn. In a dialogue, it is the question that holds the topic's words."""
    return scene.look_up(scene.relevance, _in_dialogue(scene, scene.before))


def completes(scene: Scene) -> Floats:
    """What the turns around it match of the query, and it does not."""
    whole = scene.matches[0]
    turns = _in_dialogue(scene, np.array([scene.before, scene.after]))
    if turns.max() < 0:
        return np.zeros(len(scene.places))
    around = scene.look_up(whole.best, turns).max(axis=1)
    gain: Floats = whole.passage.shares @ np.maximum(around - np.maximum(whole.best, 0), 0)
    return gain / max(float(whole.mean.std()), 0.03)


def opens(scene: Scene) -> Floats:
    """The first memory of a session states what it is about."""
    return np.where((scene.before < 0) & (scene.after >= 0), 1.0, 0.0)


def session(scene: Scene) -> Floats:
    """The relevance of its session's best. A memory without a session is one of its own."""
    codes = scene.ask.index["session"][scene.places]
    best = np.zeros(codes.max() + 2)  # The last is that of no session.
    np.maximum.at(best, codes, scene.relevance)
    return np.where(codes == NO_NAME, scene.relevance, best[codes])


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
    return scene.components @ scene.ask.project_weights


def focus(scene: Scene) -> Floats:
    """Closeness to the agent's latest replies. The less the query says itself, the more this counts."""
    if scene.ask.focus is None or scene.vectors is None:
        return np.zeros(len(scene.places))
    vagueness = 2 / max(2, len(scene.ask.passages[0].terms))
    return vagueness * scene.ask.focus.strength * np.maximum(scene.vectors @ scene.ask.focus.vector, 0)
