"""The log of deliveries, in SQL. The wire calls each one a recall."""

from datetime import timedelta

import apsw
import orjson
from msgspec.structs import asdict, replace

from salience.delivery.delivery import Delivery
from salience.delivery.items import on_notes, shown
from salience.store import vectors
from salience.store.models import encode
from salience.store.rows import insert_row, listed, select
from salience.store.times import on_the_wire, stamp
from salience_protocol.recall import Dropped, ListRecallsParams, LoggedRecall, Shown
from salience_protocol.values import Instant

_KEPT_WITHOUT_FEEDBACK = timedelta(days=30)
_MOST_WITHOUT_FEEDBACK = 10_000


def insert(db: apsw.Connection, delivery: Delivery) -> None:
    moment = delivery.moment
    key = insert_row(
        db,
        "recalls",
        id=delivery.recall_id,
        agent_id=moment.agent_id,
        created_at=stamp(moment.now),
        project=moment.project or None,
        session_id=moment.session_id,
        embedder=delivery.embedder,
        vector=None if delivery.vector is None else vectors.pack(delivery.vector),
        query=moment.text or None,
        ranking=encode(delivery.basis),
    )
    _insert_verdicts(db, key, delivery)
    if moment.session_id is not None:
        _start_cooldowns(db, key, delivery)
    expired_at = stamp(min(moment.now, Instant.current()) - _KEPT_WITHOUT_FEEDBACK)
    db.execute(
        """DELETE FROM recalls WHERE agent_id = :agent AND lesson IS NULL AND created_at < :expired_at;
        DELETE FROM recalls WHERE lesson IS NULL AND key <= :pushed_out""",
        {"agent": moment.agent_id, "expired_at": expired_at, "pushed_out": key - _MOST_WITHOUT_FEEDBACK},
    )


def _insert_verdicts(db: apsw.Connection, recall: int, delivery: Delivery) -> None:
    # By SELECT, since a note may have been forgotten while the delivery waited for the lock.
    db.executemany(
        """INSERT INTO recall_memories (recall, place, memory, score, confidence, reason, why)
        SELECT :recall, :place, key, :score, :confidence, :reason, :why FROM memories WHERE key = :note""",
        [
            {
                "recall": recall,
                "place": place,
                "note": note.key,
                "score": verdict.score,
                "confidence": verdict.confidence,
                "reason": verdict.reason,
                "why": None if verdict.reason else orjson.dumps(verdict.why).decode(),
            }
            for place, (note, verdict) in enumerate(on_notes(delivery.verdicts))
        ],
    )


def _start_cooldowns(db: apsw.Connection, recall: int, delivery: Delivery) -> None:
    moment = delivery.moment
    common = {"agent": moment.agent_id, "session": moment.session_id, "recall": recall, "now": stamp(moment.now)}
    db.executemany(
        """INSERT OR REPLACE INTO injections (agent_id, session_id, fingerprint, memory, recall, created_at)
        SELECT :agent, :session, :fingerprint, key, :recall, :now FROM memories WHERE key = :note""",
        [
            common | {"note": note.key, "fingerprint": note.fingerprint}
            for note, _ in on_notes(shown(delivery.verdicts))
        ],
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
    return [replace(item, created_at=on_the_wire(item.created_at)) for item in items]
