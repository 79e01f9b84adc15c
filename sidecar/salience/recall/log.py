"""The log of recalls and their labels, in SQL."""

from datetime import datetime, timedelta

import apsw
import numpy as np
import orjson
from msgspec import Struct
from msgspec.structs import asdict, replace

from salience.recall import cooldown
from salience.recall.entry import Entry, Ranking
from salience.recall.learning import Lesson
from salience.store import vectors
from salience.store.models import decoder, encode
from salience.store.rows import column, listed, pairs, select
from salience.store.times import shown, stamp
from salience_protocol.recall import Dropped, ListRecallsParams, LoggedRecall, Shown
from salience_protocol.values import Instant

_KEPT_WITHOUT_FEEDBACK = timedelta(days=30)
_MOST_WITHOUT_FEEDBACK, _MOST_LESSONS = 10_000, 5000
_decode_ranking = decoder(Ranking)


class Logged(Struct):
    """A recall read back. `labels` and `shown` go by memory key."""

    key: int
    id: str
    created_at: str
    project: str | None
    session_id: str | None
    query: str | None
    lesson: int | None
    weak: bool
    comparison_id: str | None
    predictor_ndcg: float | None
    baseline_ndcg: float | None
    ranking: Ranking
    labels: dict[int, int]
    shown: list[int]

    def as_lesson(self) -> Lesson:
        keys = self.ranking.keys
        labels = np.array([self.labels.get(key, 0) for key in keys], float)
        was_shown = np.isin(keys, self.shown).tolist()
        return Lesson(self.created_at, self.ranking.features, self.ranking.baseline, was_shown, labels, self.weak)


def insert(db: apsw.Connection, recall_id: str, entry: Entry) -> None:
    vector = None if entry.vector is None else vectors.pack(entry.vector)
    db.execute(
        """INSERT INTO recalls (id, agent_id, created_at, project, session_id, embedder, vector, query, ranking)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            *(recall_id, entry.agent_id, stamp(entry.now), entry.project, entry.session_id),
            *(entry.embedder, vector, entry.query, encode(entry.ranking)),
        ),
    )
    key = db.last_insert_rowid()
    # By SELECT, since a memory may have been forgotten while this entry waited for the lock.
    db.executemany(
        "INSERT INTO recall_memories SELECT ?, ?, key, ?, ?, ?, ? FROM memories WHERE key = ?",
        [
            (
                key,
                place,
                c.score,
                c.confidence,
                c.reason,
                None if c.reason else orjson.dumps(c.why).decode(),
                c.row.key,
            )
            for place, c in enumerate(entry.choices)
        ],
    )
    if entry.session_id is not None:
        cooldown.start(db, key, entry)
    db.execute(
        """DELETE FROM recalls WHERE agent_id = ? AND lesson IS NULL AND created_at < ?;
        DELETE FROM recalls WHERE lesson IS NULL AND key <= ?""",
        (
            entry.agent_id,
            stamp(min(entry.now, Instant.current()) - _KEPT_WITHOUT_FEEDBACK),
            key - _MOST_WITHOUT_FEEDBACK,
        ),
    )


def key_of(db: apsw.Connection, agent_id: str, recall_id: str) -> int | None:
    key: int | None = db.execute("SELECT key FROM recalls WHERE id = ? AND agent_id = ?", (recall_id, agent_id)).get
    return key


def read(db: apsw.Connection, key: int) -> Logged:
    *fields, ranking = db.execute(
        """SELECT key, id, created_at, project, session_id, query, lesson, weak, comparison_id,
            predictor_ndcg, baseline_ndcg, ranking FROM recalls WHERE key = ?""",
        (key,),
    ).get
    labels = pairs(db, "SELECT memory, label FROM labels WHERE recall = :key", {"key": key})
    were_shown = column(db, "SELECT memory FROM recall_memories WHERE recall = :key AND reason IS NULL", {"key": key})
    fields += [_decode_ranking(ranking), labels, were_shown]
    return Logged(*fields)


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


def relabel(db: apsw.Connection, agent_id: str, recall: Logged, labels: dict[int, int], now: datetime) -> None:
    """Replace a recall's labels, and store the rest of `recall`. Access counts follow."""
    dropped = {key: label for key, label in recall.labels.items() if labels.get(key) != label}
    added = {key: label for key, label in labels.items() if recall.labels.get(key) != label}
    db.executemany("DELETE FROM labels WHERE recall = ? AND memory = ?", [(recall.key, key) for key in dropped])
    db.executemany(
        "INSERT INTO labels VALUES (?, ?, ?, ?)", [(recall.key, *item, stamp(now)) for item in added.items()]
    )
    db.executemany(
        """UPDATE memories SET access_count = access_count + ?1, last_accessed = iif(access_count + ?1, coalesce(
            (SELECT max(created_at) FROM labels WHERE memory = key AND label > 0), last_accessed), NULL)
        WHERE key = ?2""",
        [(change, key) for change, part in ((-1, dropped), (1, added)) for key, label in part.items() if label > 0],
    )
    recall.labels, recall.lesson = labels, last_lesson(db, agent_id) + 1
    db.execute(
        """UPDATE recalls SET lesson = ?, weak = ?, comparison_id = ?, predictor_ndcg = ?, baseline_ndcg = ?
        WHERE key = ?;
        DELETE FROM recalls WHERE agent_id = ? AND lesson <= ?""",
        (
            *(
                recall.lesson,
                recall.weak,
                recall.comparison_id,
                recall.predictor_ndcg,
                recall.baseline_ndcg,
                recall.key,
            ),
            *(agent_id, recall.lesson - _MOST_LESSONS),
        ),
    )


def injected(db: apsw.Connection, agent_id: str, session_id: str, limit: int) -> dict[int, int]:
    """For the memories that a session was given last, the latest recall that showed each."""
    return pairs(
        db,
        """SELECT memory, max(recall) FROM recalls JOIN recall_memories ON recall = key
        WHERE agent_id = :agent AND session_id = :session AND reason IS NULL
        GROUP BY memory ORDER BY 2 DESC, min(place) LIMIT :limit""",
        {"agent": agent_id, "session": session_id, "limit": limit},
    )


def listing(db: apsw.Connection, params: ListRecallsParams) -> list[LoggedRecall]:
    items = select(
        db,
        LoggedRecall,
        """SELECT id AS recall_id, created_at, query, project, session_id FROM recalls WHERE agent_id = :agent_id
        AND (:recall_id IS NULL OR id = :recall_id) AND (:project IS NULL OR coalesce(project, '') = :project)
        AND (:session_id IS NULL OR session_id = :session_id) ORDER BY created_at DESC, key DESC LIMIT :limit""",
        asdict(params),
    )
    by_id = {item.recall_id: item for item in items}
    for recall_id, memory_id, score, confidence, reason, why in db.execute(
        """SELECT r.id, m.id, score, confidence, reason, why
        FROM recalls AS r JOIN recall_memories ON recall = r.key JOIN memories AS m ON m.key = memory
        WHERE r.id IN (SELECT value FROM json_each(?)) ORDER BY place""",
        (listed(by_id),),
    ):
        if reason:
            by_id[recall_id].dropped.append(Dropped(memory_id, reason, confidence))
        else:
            by_id[recall_id].memories.append(Shown(memory_id, score, orjson.loads(why)))
    for recall_id, memory_id, field in db.execute(
        """SELECT r.id, m.id, iif(weak, 'used', iif(label > 0, 'useful', 'harmful'))
        FROM recalls AS r JOIN labels ON recall = r.key JOIN memories AS m ON m.key = memory
        WHERE r.id IN (SELECT value FROM json_each(?)) ORDER BY memory""",
        (listed(by_id),),
    ):
        getattr(by_id[recall_id], field).append(memory_id)
    return [replace(item, created_at=shown(item.created_at)) for item in items]
