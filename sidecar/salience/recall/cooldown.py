"""The cooldown. It is held in SQL, so that it survives restarts and binds rival processes."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import apsw

from salience.recall.entry import Entry
from salience.store.rows import pairs
from salience.store.times import stamp


def cooling_down(
    db: apsw.Connection,
    unwritten: Iterable[Entry],
    agent_id: str,
    session_id: str,
    now: datetime,
    cooldown: timedelta,
) -> set[int]:
    """The fingerprints of what this session was given too recently. A negative age counts as 0."""
    injected_at = pairs(
        db,
        "SELECT fingerprint, created_at FROM injections WHERE agent_id = :agent AND session_id = :session",
        {"agent": agent_id, "session": session_id},
    )
    for entry in unwritten:
        if (entry.agent_id, entry.session_id) == (agent_id, session_id):
            injected_at |= {choice.fingerprint: stamp(entry.now) for choice in entry.shown}
    since = stamp(now - cooldown)
    return {fingerprint for fingerprint, at in injected_at.items() if cooldown and at > since}


def start(db: apsw.Connection, recall_key: int, entry: Entry) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO injections SELECT ?, ?, ?, key, ?, ? FROM memories WHERE key = ?",
        [
            (
                entry.agent_id,
                entry.session_id,
                choice.fingerprint,
                recall_key,
                stamp(entry.now),
                choice.row.key,
            )
            for choice in entry.shown
        ],
    )


def clear(db: apsw.Connection, agent_id: str, session_id: str) -> int:
    db.execute("DELETE FROM injections WHERE agent_id = ? AND session_id = ?", (agent_id, session_id))
    return db.changes()
