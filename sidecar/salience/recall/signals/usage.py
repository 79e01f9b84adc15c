"""Signals from feedback. Each is 0 for every memory until some is given."""

import numpy as np

from salience.arrays import Floats
from salience.recall.scene import Scene
from salience.store.times import DAY_S


def _uses_within_lessons(scene: Scene, half_life: float) -> Floats:
    experience = scene.ask.experience
    return np.log1p(scene.tally(experience.useful * 0.5 ** (experience.lessons_ago / half_life)))


def used_just_now(scene: Scene) -> Floats:
    return _uses_within_lessons(scene, 2)


def used_lately(scene: Scene) -> Floats:
    return _uses_within_lessons(scene, 30)


def used_today(scene: Scene) -> Floats:
    experience = scene.ask.experience
    days = np.maximum(scene.ask.now.timestamp() - experience.at_s, 0) / DAY_S
    return np.log1p(scene.tally(experience.useful * 0.5**days))


def used_ever(scene: Scene) -> Floats:
    return np.log1p(scene["access_count"])


def served_alike(scene: Scene) -> Floats:
    """It was useful for queries like this one."""
    return np.log1p(10 * scene.tally(scene.ask.experience.useful * scene.ask.likeness))


def served_closest(scene: Scene) -> Floats:
    """Its share among the uses for the earlier queries that were closest, however close that is."""
    experience, likeness = scene.ask.experience, scene.ask.likeness
    votes = experience.useful * likeness**2 * 0.5 ** (experience.lessons_ago / 200)
    share: Floats = np.sqrt(scene.tally(votes) / max(experience.by_memory(votes).max(initial=0), 1e-4))
    return share


def used_together(scene: Scene) -> Floats:
    """It was useful along with memories that are relevant now."""
    experience = scene.ask.experience
    places, is_stored = scene.ask.index.locate(experience.keys)
    uses = experience.by_memory(experience.useful)
    pull = (is_stored * scene.look_up(scene.relevance, places) ** 2 / (uses + 1))[
        experience.memories
    ] * experience.useful
    by_lesson = np.bincount(experience.lessons, pull, experience.lesson_count)
    size = np.bincount(experience.lessons, experience.useful, experience.lesson_count)
    from_others = (by_lesson[experience.lessons] - pull) / np.maximum(size[experience.lessons] - 1, 1)
    return np.log1p(scene.tally(experience.useful * from_others))


def harmed(scene: Scene) -> Floats:
    """It misled, above all for queries like this one."""
    return np.log1p(10 * scene.tally(scene.ask.experience.harmful * (0.05 + scene.ask.likeness)))
