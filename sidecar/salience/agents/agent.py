"""What each agent's file provides. It only translates: what an event leads to is the same in every agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from msgspec import Struct

from salience.agents.fields import Json
from salience.agents.launch import Launch
from salience.agents.transcripts import Edited, Ran
from salience_protocol.recall import Action

EventKind = Literal["start", "subagent_start", "prompt", "tool", "turn_end"]


class Event(Struct, frozen=True, kw_only=True):
    """Something that happened in an agent, in our own terms."""

    kind: EventKind
    name: str  # The agent's own, which its reply may have to repeat.
    folder: Path
    session_id: str | None  # A subagent has one of its own.
    text: str = ""  # The prompt, or the reply.
    # For a tool: what to recall for, with paths as the agent gave them; what it has done; and a note that it wrote.
    actions: Sequence[Action] = ()
    step: Ran | Edited | None = None
    memory_file: Path | None = None
    lost_context: bool = False  # As after a compaction.


class Answer(Struct, frozen=True, kw_only=True):
    context: str = ""  # For the model.
    holds: bool = False  # Deny the tool, with the context as the reason.
    notice: str = ""  # For the user.


class Agent(ABC):
    name: ClassVar[str]  # As `setup` and `--host` take it.
    title: ClassVar[str]
    max_tokens: ClassVar[int]  # The most context that one of its hooks may add.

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

    @abstractmethod
    def loaded_files(self, root: Path) -> list[str]:
        """Globs of the rule files that it reads by itself, in a session in this folder."""

    def memory_folders(self) -> list[Path]:
        """Where the agent keeps notes of its own."""
        return []

    def memory_folder_for(self, folder: Path) -> Path | None:
        return None

    def folder_remembered_in(self, memory_folder: Path) -> Path | None:
        """The working folder that it is named for, even if that is gone. None if it is no memory folder."""
        return None
