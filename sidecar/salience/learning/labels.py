"""Logged recalls read back, and the labels that feedback puts on them, in SQL."""

from datetime import datetime

import apsw
import msgspec
import numpy as np
from msgspec import Struct

from salience.delivery.actions import searched_text
from salience.delivery.delivery import Basis
from salience.learning.lessons import Lesson
from salience.store.models import decoder
from salience.store.rows import column, pairs, records
from salience.store.times import stamp
from salience_protocol.recall import Action

USEFUL, HARMFUL = 1, -1
_MOST_LESSONS = 5000
_decode_basis = decoder(Basis)


class Recall(Struct):
    """`labels` and `shown` go by a note's key."""

    key: int
    id: str
    created_at: str
    project: str | None
    session_id: str | None
    text: str  # The prompt, or the telling part of the action.
    lesson: int | None
    weak: bool
    comparison_id: str | None
    predictor_ndcg: float | None
    baseline_ndcg: float | None
    basis: Basis
    labels: dict[int, int]
    shown: list[int]

    def as_lesson(self) -> Lesson:
        keys = self.basis.keys
        labels = np.array([self.labels.get(key, 0) for key in keys], float)
        was_shown = np.isin(keys, self.shown).tolist()
        return Lesson(self.created_at, self.basis.features, self.basis.baseline, was_shown, labels, self.weak)


def key_of(db: apsw.Connection, agent_id: str, recall_id: str) -> int | None:
    key: int | None = db.execute("SELECT key FROM recalls WHERE id = ? AND agent_id = ?", (recall_id, agent_id)).get
    return key


def read(db: apsw.Connection, key: int) -> Recall:
    its = {"key": key}
    (row,) = records(
        db,
        """SELECT key, id, created_at, project, session_id, query, action, lesson, weak, comparison_id,
            predictor_ndcg, baseline_ndcg, ranking FROM recalls WHERE key = :key""",
        its,
    )
    query, action = row.pop("query"), row.pop("action")
    return Recall(
        text=searched_text(msgspec.json.decode(action, type=Action)) if action else query or "",
        basis=_decode_basis(row.pop("ranking")),
        labels=pairs(db, "SELECT memory, label FROM labels WHERE recall = :key", its),
        shown=column(db, "SELECT memory FROM recall_memories WHERE recall = :key AND reason IS NULL", its),
        **row,
    )


def last_lesson(db: apsw.Connection, agent_id: str) -> int:
    return db.execute("SELECT max(lesson) FROM recalls WHERE agent_id = ?", (agent_id,)).get or 0


def lessons(db: apsw.Connection, agent_id: str, limit: int, after: int = 0) -> list[Lesson]:
    """The newest, oldest first."""
    keys = column(
        db,
        "SELECT key FROM recalls WHERE agent_id = :agent AND lesson > :after ORDER BY lesson DESC LIMIT :limit",
        {"agent": agent_id, "after": after, "limit": limit},
    )
    return [read(db, key).as_lesson() for key in reversed(keys)]


def relabel(db: apsw.Connection, agent_id: str, recall: Recall, labels: dict[int, int], now: datetime) -> None:
    """Replace a recall's labels, and store the rest of `recall`. Access counts follow."""
    removed = {key: label for key, label in recall.labels.items() if labels.get(key) != label}
    added = {key: label for key, label in labels.items() if recall.labels.get(key) != label}
    db.executemany("DELETE FROM labels WHERE recall = ? AND memory = ?", [(recall.key, key) for key in removed])
    db.executemany(
        "INSERT INTO labels (recall, memory, label, created_at) VALUES (?, ?, ?, ?)",
        [(recall.key, key, label, stamp(now)) for key, label in added.items()],
    )
    _count_accesses(db, removed, -1)
    _count_accesses(db, added, +1)

    recall.labels, recall.lesson = labels, last_lesson(db, agent_id) + 1
    db.execute(
        """UPDATE recalls SET lesson = ?, weak = ?, comparison_id = ?, predictor_ndcg = ?, baseline_ndcg = ?
        WHERE key = ?""",
        (recall.lesson, recall.weak, recall.comparison_id, recall.predictor_ndcg, recall.baseline_ndcg, recall.key),
    )
    db.execute("DELETE FROM recalls WHERE agent_id = ? AND lesson <= ?", (agent_id, recall.lesson - _MOST_LESSONS))


def relabel_chunks(db: apsw.Connection, recall: Recall, by_id: dict[str, int]) -> list[str]:
    """Returns the ids of the chunks that the recall judged, which alone can be labelled."""
    ids = column(db, "SELECT id FROM recall_chunks WHERE recall = :key", {"key": recall.key})
    sql = "UPDATE recall_chunks SET label = ? WHERE recall = ? AND id = ?"
    db.executemany(sql, [(by_id.get(id), recall.key, id) for id in ids])
    return ids


def _count_accesses(db: apsw.Connection, labels: dict[int, int], change: int) -> None:
    db.executemany(
        """UPDATE memories SET access_count = access_count + :change, last_accessed = iif(
            access_count + :change,
            coalesce((SELECT max(created_at) FROM labels WHERE memory = key AND label > 0), last_accessed),
            NULL
        ) WHERE key = :key""",
        [{"key": key, "change": change} for key, label in labels.items() if label == USEFUL],
    )


def injected(db: apsw.Connection, agent_id: str, session_id: str, limit: int) -> dict[int, int]:
    """For the notes that a session was given last, the latest recall that showed each."""
    return pairs(
        db,
        """SELECT memory, max(recall) FROM recalls JOIN recall_memories ON recall = key
        WHERE agent_id = :agent AND session_id = :session AND reason IS NULL
        GROUP BY memory ORDER BY 2 DESC, min(place) LIMIT :limit""",
        {"agent": agent_id, "session": session_id, "limit": limit},
    )
