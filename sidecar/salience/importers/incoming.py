"""What every importer is given, and what it yields."""

from functools import cached_property
from pathlib import Path

from msgspec import Struct

from salience.files import read_text
from salience_protocol.memories import AgentMemory


class Input(Struct, dict=True):
    """A file or a folder to take notes from."""

    path: Path
    agent_id: str
    project: str | None  # For notes that name none.
    warnings: list[str] = []

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def text(self) -> str:
        return read_text(self.path)


class Incoming(Struct):
    memory: AgentMemory
    where: str  # As a person would look for it, such as "notes.jsonl, line 7".
