"""`forget`."""

from salience.delivery import log
from salience.delivery.backlog import Backlog
from salience.engine import Engine
from salience.learning import labels
from salience.notes import sql
from salience_protocol.memories import ForgetParams, ForgetResult


def forget(engine: Engine, params: ForgetParams) -> ForgetResult:
    """Delete memories for good, with their index entries and every link to them. A recall's id erases that recall."""
    with engine.part(Backlog).writing() as db:
        keys = sql.keys_by_id(db, params.agent_id, params.ids).values()
        # A proposal that was saved word for word would else come back, with the forgotten text.
        db.executemany(
            """DELETE FROM proposals
            WHERE (agent_id, fingerprint) = (SELECT agent_id, fingerprint FROM memories WHERE key = ?)""",
            [(key,) for key in keys],
        )
        sql.delete(db, keys)
        labels.withdraw(db, params.agent_id, params.ids)
        forgotten = len(keys) + log.erase(db, params.agent_id, params.ids)
    if forgotten:
        engine.store.empty_log()
    return ForgetResult(forgotten)
