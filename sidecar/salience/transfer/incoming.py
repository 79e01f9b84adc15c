"""What every importer yields."""

from msgspec import Struct

from salience_protocol.memories import AgentMemory


class Incoming(Struct):
    memory: AgentMemory
    origin: str  # Where a person would look for it, such as "notes.jsonl, line 7".
