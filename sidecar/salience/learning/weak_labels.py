"""Uses that were inferred from what the agent did. They count lightly, make no cue, and yield to `feedback`."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime

from salience.engine import Engine
from salience.learning import labels, steps
from salience.notes.catalogue import USEFUL


def record(engine: Engine, agent_id: str, recall_of: Mapping[int, int], now: datetime) -> None:
    """Within a write. For each note that was used, the key of the recall that showed it."""
    db, by_recall = engine.store.db, defaultdict(list)
    for note, key in recall_of.items():
        by_recall[key].append(note)
    for key, notes in by_recall.items():
        recall = labels.read(db, key)
        has_feedback = recall.lesson is not None and not recall.weak
        if has_feedback or recall.labels.keys() >= set(notes):
            continue
        has_taught = recall.as_lesson().is_telling
        recall.weak = True
        labels.relabel(db, agent_id, recall, recall.labels | dict.fromkeys(notes, USEFUL), now)
        steps.learn(engine, agent_id, recall, now, has_taught=has_taught)
