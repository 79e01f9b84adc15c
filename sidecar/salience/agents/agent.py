"""What each agent's file provides. It only translates: what an event leads to is the same in every agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

from msgspec import Struct

from salience.agents.launch import Launch
from salience.rpc.framing import parse
from salience_protocol.recall import Action

Json = dict[str, Any]
EventKind = Literal["start", "subagent_start", "prompt", "action", "note_written", "turn_end"]


class Event(Struct, frozen=True, kw_only=True):
    """Something that happened in an agent, in our own terms."""

    kind: EventKind
    name: str  # The agent's own, which its reply may have to repeat.
    folder: Path
    session_id: str | None  # A subagent has one of its own.
    action: Action | None = None  # With its path as the agent gave it.
    text: str = ""  # The prompt, the reply, or the path of the note.
    lost_context: bool = False  # As after a compaction.


class Answer(Struct, frozen=True, kw_only=True):
    context: str = ""  # For the model.
    holds: bool = False  # Deny the tool, with the context as the reason.
    notice: str = ""  # For the user.


class Agent(ABC):
    name: ClassVar[str]  # As `setup` and `--host` take it.
    title: ClassVar[str]
    max_tokens: ClassVar[int]  # The most context that one of its hooks may add.
    loaded_files: ClassVar[list[str]]  # Globs of the rule files that it reads by itself.

    @abstractmethod
    def read_event(self, sent: Mapping[str, Any]) -> Event | None:
        """None for one that is not ours."""

    @abstractmethod
    def reply(self, event: Event | None, answer: Answer) -> Json:
        """Without an event, there can only be a notice."""

    @abstractmethod
    def settings(self, launch: Launch) -> tuple[Json, str]:
        """What `install` would add, and how to do that by hand."""

    @abstractmethod
    def install(self, launch: Launch) -> Path:
        """Put our settings in, in place of any earlier ones. Returns the file that holds the hooks."""

    @abstractmethod
    def uninstall(self) -> Path: ...

    def memory_folders(self) -> list[Path]:
        """Where the agent keeps notes of its own."""
        return []

    def is_memory_file(self, path: Path) -> bool:
        return False

    def folder_remembered_in(self, memory_folder: Path) -> Path | None:
        """The working folder that a memory folder is about."""
        return None


def text_at(sent: Any, *keys: str) -> str:
    """A string within an event, or the empty one. An MCP hook's missing field is empty too."""
    for key in keys:
        sent = sent.get(key) if isinstance(sent, Mapping) else None
    return sent if isinstance(sent, str) else ""


def object_at(sent: Mapping[str, Any], key: str) -> Json:
    """An object within an event, or an empty one. Some hooks send it as a string of JSON."""
    value = sent.get(key)
    if isinstance(value, str) and value.startswith("{"):
        value = parse(value.encode())
    return value if isinstance(value, dict) else {}
