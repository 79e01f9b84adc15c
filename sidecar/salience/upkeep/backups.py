"""`backup`."""

from salience.engine import Engine
from salience.files import absolute
from salience.store.connection import copy_database
from salience_protocol.errors import BadParams
from salience_protocol.memories import BackupParams
from salience_protocol.scorer import Saved


def backup(engine: Engine, params: BackupParams) -> Saved:
    """Write a consistent copy of the store, even while others use it."""
    path = absolute(params.path)
    if not engine.is_replay:
        if path.exists():
            raise BadParams(f"path: {path} exists already; a backup overwrites nothing")
        copy_database(engine.store.db, path)
    return Saved(True)
