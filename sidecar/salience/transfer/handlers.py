"""`import_memories`, `export_memories` and `backup`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import apsw
from msgspec.structs import replace

from salience.engine import Engine
from salience.files import absolute, read_text
from salience.memories import sql, writing
from salience.memories.catalogue import MEMORIES, SUPERSEDED
from salience.rpc.jobs import Job, offload
from salience.search.indexes import Indexes
from salience.store.connection import copy_database
from salience.store.foreign import SQLITE_MAGIC
from salience.transfer import claude_memory
from salience.transfer.incoming import Incoming
from salience.transfer.json_files import read_json
from salience.transfer.signet import read_signet
from salience_protocol.common import MAX_NAME_BYTES, MAX_TEXT_BYTES, Params
from salience_protocol.errors import BadParams
from salience_protocol.memories import BackupParams, Export, ImportParams, ImportResult, Memory
from salience_protocol.scorer import Saved

_JSON_SUFFIXES = ".json", ".jsonl", ".ndjson"


def import_memories(engine: Engine, params: ImportParams) -> Job[ImportResult]:
    """Import JSON Lines, JSON, Markdown, a Signet file or a Claude Code memory folder. All or nothing."""
    path, warnings = absolute(params.path), list[str]()
    if engine.store.owns(path):
        raise BadParams(f"path: {path} is the store itself")
    by_agent: defaultdict[str, list[Incoming]] = defaultdict(list)
    for item in (yield from offload(lambda: list(_read(path, params, warnings)))):
        if len(item.memory.text.encode()) > MAX_TEXT_BYTES or len((item.memory.entity or "").encode()) > MAX_NAME_BYTES:
            raise BadParams(f"{item.origin}: the text is over 1 MiB, or its heading over 1 KiB; split it")
        by_agent[params.agent_id if item.memory.agent_id is None else item.memory.agent_id].append(item)
    if not by_agent:
        warnings.append(f"{path} holds no memories")
    with engine.store.write() as db:
        ids = {(agent, id) for agent, items in by_agent.items() for id in _write(engine, db, agent, items, params)}
    # The texts are safe now. Their vectors follow in slices, however many there are.
    for agent_id in by_agent:
        yield from engine.part(Indexes).fill(MEMORIES, agent_id)
    return ImportResult(len(ids), [*warnings, *filter(None, [engine.embedder.failure])])


def _read(path: Path, params: ImportParams, warnings: list[str]) -> Iterator[Incoming]:
    if path.is_dir() or claude_memory.is_memory_file(path):
        folder = path if path.is_dir() else path.parent
        project = claude_memory.project_of_folder(folder) if params.project is None else params.project
        if project is None:
            warnings.append(f"{folder} names no folder on this machine, so its memories got no project")
        files = sorted(path.glob("*.md")) if path.is_dir() else [path]
        if not files:
            raise BadParams(f"path: {path} holds no .md files; name a file, or a Claude Code memory folder")
        return claude_memory.read_memory_files(files, project, warnings)
    if not path.is_file():
        raise BadParams(f"path: there is no file at {path}")
    with path.open("rb") as file:
        if file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC:
            return read_signet(path, params.agent_id, warnings)
    text, suffix = read_text(path), path.suffix.lower()
    if suffix in _JSON_SUFFIXES or (suffix != ".md" and text.lstrip().startswith(("{", "[{", "[\n"))):
        return read_json(text, path.name)
    if suffix not in (".md", ".markdown", ".txt", ""):
        raise BadParams(f"path: {path.name} is not JSON Lines, JSON, Markdown or a Signet file; convert it")
    from salience.transfer.markdown import read_markdown

    return read_markdown(text, path.name)


def _write(
    engine: Engine, db: apsw.Connection, agent_id: str, items: list[Incoming], params: ImportParams
) -> list[str]:
    def describe(number: int, field: str) -> str:
        return f"{items[number].origin}: {field}"

    memories: list[Memory] = []
    for item in items:
        memory = item.memory
        # A line of an export names its agent, and its null project means none.
        if memory.project is None and memory.agent_id is None:
            memory = replace(memory, project=params.project)
        # Importing an old file again must not revive what has been superseded since.
        known = [sql.row_by_id(db, agent_id, memory.id)] if memory.id else sql.twins(db, agent_id, memory)
        if known and all(row and row.flags & SUPERSEDED and row.text == memory.text for row in known):
            memory = replace(memory, id=known[0] and known[0].id, superseded=True)
        memories.append(memory)
    writing.check(memories, describe)
    return writing.write(engine, agent_id, memories, {}, now=params.now, describe=describe)


def export_memories(engine: Engine, params: Params) -> Export:
    """Give every memory of every agent, in the order of writing, with all its fields and links."""
    with engine.store.read() as db:
        return Export(sql.full_memories(db, sql.all_keys(db), with_agent=True))


def backup(engine: Engine, params: BackupParams) -> Saved:
    """Write a consistent copy of the store, even while others use it."""
    path = absolute(params.path)
    if not engine.is_replay:
        if path.exists():
            raise BadParams(f"path: {path} exists already; a backup overwrites nothing")
        copy_database(engine.store.db, path)
    return Saved(True)
