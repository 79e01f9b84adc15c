"""Storing, listing and moving memories."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from salience_protocol.common import Count, FilePath, Id, Items, Limit, Name, Params, Share, Text, about
from salience_protocol.values import Instant

MAX_CUES = 20

Cues = Annotated[list[Name], Meta(max_length=MAX_CUES), about("Examples of moments at which it should come up.")]
Globs = Annotated[list[Name], Meta(max_length=200), about("It is a rule for these files, as in .gitignore.")]
Commands = Annotated[list[Name], Meta(max_length=200), about("It comes with a command that has these words.")]


class Origin(Struct, forbid_unknown_fields=True):
    """The file that a memory came from."""

    path: FilePath
    lines: tuple[Count, Count]


class _ByName(Struct, kw_only=True):
    """Fields that take no place among `Memory`'s, so that callers who pass those in order can go on doing so."""

    cues: Cues = []
    paths: Globs = []
    commands: Commands = []
    guard: Annotated[bool, about("Hold the first matching edit or command of a session.")] = False
    origin: Origin | None = None


class Memory(_ByName, forbid_unknown_fields=True):
    """What `remember` takes, and `list_memories` gives back."""

    text: Annotated[Text, about("One fact, in words that stand on their own.")]
    id: Annotated[Id | None, about("A known id is replaced.")] = None
    project: Annotated[Name | None, about('"" is none: every project sees it.')] = None
    session_id: Name | None = None
    created_at: Instant | None = None
    importance: Share = 0.5
    pinned: Annotated[bool, about("Injected at the start of every session.")] = False
    tags: Items[Name] = []
    entity: Annotated[Name | None, about("What it is about, such as a service.")] = None
    aspect: Name | None = None
    kind: Annotated[Literal["attribute", "constraint"], about("A constraint comes whenever its entity is named.")] = (
        "attribute"
    )
    supersedes: Annotated[Id | None, about("The id of a memory that this one makes obsolete.")] = None
    caused_by: Id | None = None
    dependencies: Items[Id] = []
    simulated: bool = False
    parents: Items[Id] = []
    superseded: Annotated[bool, about("Kept, but never recalled.")] = False


class RememberParams(Params, kw_only=True):
    memories: Items[Memory]


class RememberResult(Struct):
    ids: list[str]


class UpdateMemoryParams(Params, kw_only=True):
    """What is left out stays. An empty list or text clears its field."""

    id: Id
    text: Text | None = None
    project: Name | None = None
    session_id: Name | None = None
    created_at: Instant | None = None
    importance: Share | None = None
    pinned: bool | None = None
    tags: Items[Name] | None = None
    entity: Name | None = None
    aspect: Name | None = None
    kind: Literal["attribute", "constraint"] | None = None
    supersedes: Name | None = None
    caused_by: Name | None = None
    dependencies: Items[Id] | None = None
    simulated: bool | None = None
    parents: Items[Id] | None = None
    superseded: bool | None = None
    cues: Cues | None = None
    paths: Globs | None = None
    commands: Commands | None = None
    guard: bool | None = None
    origin: Origin | None = None


class ForgetParams(Params, kw_only=True):
    ids: Items[Name]


class ForgetResult(Struct):
    forgotten: int


class ListMemoriesParams(Params, kw_only=True):
    ids: Items[Name] | None = None
    project: Name | None = None
    containing: Annotated[Name, about("Only memories that hold this text, in any case.")] = ""
    limit: Limit = 50
    offset: Count = 0


class MemoryPage(Struct):
    total: int
    items: list[Memory]


class ProjectCount(Struct):
    project: str
    memories: int


class Projects(Struct):
    items: list[ProjectCount]


class ImportParams(Params, kw_only=True):
    path: FilePath
    project: Annotated[Name | None, about("For memories that name no project.")] = None


class ImportResult(Struct):
    imported: int
    warnings: list[str]


class AgentMemory(Memory):
    """A line of an export."""

    agent_id: Name | None = None


class Export(Struct):
    items: list[AgentMemory]


class BackupParams(Params, kw_only=True):
    path: FilePath
