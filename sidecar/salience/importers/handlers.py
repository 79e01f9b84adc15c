"""`import_memories`."""

from collections import defaultdict

import apsw
from msgspec.structs import replace

from salience.engine import Engine
from salience.files import absolute
from salience.importers.incoming import Incoming, Input
from salience.importers.kinds import read_notes
from salience.notes import sql, writing
from salience.notes.catalogue import CUES, NOTES, SUPERSEDED
from salience.notes.checks import check
from salience.rpc.jobs import Job, offload
from salience.search.indexes import Indexes
from salience_protocol.common import MAX_NAME_BYTES, MAX_TEXT_BYTES
from salience_protocol.errors import BadParams
from salience_protocol.memories import ImportParams, ImportResult, Memory


def import_memories(engine: Engine, params: ImportParams) -> Job[ImportResult]:
    """Import JSON Lines, JSON, Markdown, a Signet file or a Claude Code memory folder. All or nothing."""
    path, warnings = absolute(params.path), list[str]()
    if engine.store.owns(path):
        raise BadParams(f"path: {path} is the store itself")
    given = Input(path, params.agent_id, params.project, warnings)
    by_agent: defaultdict[str, list[Incoming]] = defaultdict(list)
    for item in (yield from offload(lambda: read_notes(given))):
        if len(item.memory.text.encode()) > MAX_TEXT_BYTES or len((item.memory.entity or "").encode()) > MAX_NAME_BYTES:
            raise BadParams(f"{item.where}: the text is over 1 MiB, or its heading over 1 KiB; split it")
        by_agent[params.agent_id if item.memory.agent_id is None else item.memory.agent_id].append(item)
    if not by_agent:
        warnings.append(f"{path} holds no memories")
    with engine.store.write() as db:
        ids = {(agent, id) for agent, items in by_agent.items() for id in _write(engine, db, agent, items, params)}
    # The texts are safe now. Their vectors follow in slices, however many there are.
    for agent_id in by_agent:
        for corpus in NOTES, CUES:
            yield from engine.part(Indexes).fill(corpus, agent_id)
    return ImportResult(len(ids), [*warnings, *filter(None, [engine.embedder.failure])])


def _write(
    engine: Engine, db: apsw.Connection, agent_id: str, items: list[Incoming], params: ImportParams
) -> list[str]:
    def describe(number: int, field: str) -> str:
        return f"{items[number].where}: {field}"

    memories: list[Memory] = []
    for item in items:
        memory = item.memory
        # A line of an export names its agent, and its null project means none.
        if memory.project is None and memory.agent_id is None:
            memory = replace(memory, project=params.project)
        # Importing an old file again must not revive what has been superseded since.
        known = [sql.note_by_id(db, agent_id, memory.id)] if memory.id else sql.twins(db, agent_id, memory)
        if known and all(row and row.flags & SUPERSEDED and row.text == memory.text for row in known):
            memory = replace(memory, id=known[0] and known[0].id, superseded=True)
        memories.append(memory)
    check(memories, describe)
    return writing.write(engine, agent_id, memories, {}, now=params.now, describe=describe)
