"""Importing a dump, whose rows keep their own agent, project, date and id."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from salience.engine import Engine
from salience.importers.incoming import Incoming
from salience.notes import sql, writing
from salience.notes.catalogue import SUPERSEDED
from salience.notes.checks import checked
from salience.projects.naming import Projects
from salience_protocol.common import MAX_NAME_BYTES, MAX_TEXT_BYTES
from salience_protocol.errors import BadParams
from salience_protocol.memories import ImportParams, Memory


def write(
    engine: Engine, items: Sequence[Incoming], params: ImportParams, warnings: list[str]
) -> dict[str, list[Memory]]:
    """All or nothing. Returns each agent's distinct memories."""
    names = {
        project: engine.part(Projects).name_of(project) for project in {item.memory.project or "" for item in items}
    }
    by_agent: defaultdict[str, list[Incoming]] = defaultdict(list)
    for item in items:
        memory = item.memory
        if len(memory.text.encode()) > MAX_TEXT_BYTES or len((memory.entity or "").encode()) > MAX_NAME_BYTES:
            raise BadParams(f"{item.where}: the text is over 1 MiB, or its entity over 1 KiB; split it")
        # A line of an export names its agent, and its null project means none.
        names_no_project = memory.project is None and memory.agent_id is None
        memory.project = params.project if names_no_project else names[memory.project or ""]
        by_agent[params.agent_id if memory.agent_id is None else memory.agent_id].append(item)
    with engine.store.write():
        return {agent_id: _write(engine, agent_id, own, params, warnings) for agent_id, own in by_agent.items()}


def _write(
    engine: Engine, agent_id: str, items: list[Incoming], params: ImportParams, warnings: list[str]
) -> list[Memory]:
    def describe(number: int, field: str) -> str:
        return f"{items[number].where}: {field}"

    safe = checked([item.memory for item in items], describe, warnings)
    memories = [_unless_superseded(engine, agent_id, memory) for memory in safe]
    ids = writing.write(engine, agent_id, memories, {}, now=params.now, describe=describe)
    return list(dict(zip(ids, memories, strict=True)).values())


def _unless_superseded(engine: Engine, agent_id: str, memory: Memory) -> Memory:
    """Importing an old file again must not revive what has been superseded since."""
    db = engine.store.db
    known = (
        list(filter(None, [sql.note_by_id(db, agent_id, memory.id)])) if memory.id else sql.twins(db, agent_id, memory)
    )
    if known and all(note.flags & SUPERSEDED and note.text == memory.text for note in known):
        return replace(memory, id=known[0].id, superseded=True)
    return memory
