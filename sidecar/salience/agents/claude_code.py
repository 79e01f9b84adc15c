"""Claude Code: its hook events, its settings, its memory folders and its transcripts."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from salience.agents.agent import Agent, Answer, Event
from salience.agents.fields import Json, object_at, text_at
from salience.agents.launch import SERVER, Launch
from salience.agents.settings_files import edited, put, replace_hooks, save
from salience.agents.transcripts import (
    Edited,
    OpenCalls,
    Ran,
    Skipped,
    Step,
    Transcripts,
    Typed,
    clipped,
    head,
    records,
    texts_in,
    time_of,
    typed_by_a_person,
)
from salience.files import absolute
from salience.text import globs
from salience_protocol.errors import BadParams, WorkFailed
from salience_protocol.recall import Action

_TIMEOUT_S = 10
_TOOL_PREFIX = f"mcp__{SERVER}__"
_EDITING_TOOLS = "Write", "Edit", "MultiEdit", "NotebookEdit"
_SHELLS = "Bash", "PowerShell"
_WATCHED_TOOLS = *_SHELLS, "Read", "Grep", "Glob", *_EDITING_TOOLS
_ROLES = "user", "assistant"
_NOT_TYPED = "isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "planContent"
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code -?\d+\n?")
_UNFINISHED = re.compile(r"Command (?:running in background|was manually backgrounded)|\[Request interrupted")
_COMMON_FIELDS = "hook_event_name", "session_id", "cwd", "agent_id"
_SLUG_START = re.compile(r"(?:([A-Za-z])-)?(?=-)")  # On Windows, the drive.
_LOADED_FILES = ["CLAUDE.md", "CLAUDE.local.md", "**/.claude/rules/", "**/memory/MEMORY.md"]
_IMPORTED_FILE = re.compile(r"(?<!\S)@(?:\./)?(\w[\w./-]*\.md)\b")


class ClaudeCode(Agent):
    name, title = "claude-code", "Claude Code"
    max_tokens = 2500  # Never over its limit of 10,000 UTF-16 units.

    def read_event(self, sent: Mapping[str, Any]) -> Event | None:
        field = partial(text_at, sent)
        name = field("hook_event_name")
        session_id = "/".join(filter(None, [field("session_id"), field("agent_id")]))
        event = partial(Event, name=name, folder=Path(field("cwd")), session_id=session_id or None)
        tool, tool_input = field("tool_name"), object_at(sent, "tool_input")
        command = text_at(tool_input, "command")
        match name:
            case "":
                raise BadParams("hook_event_name: is required")
            case "SessionStart":
                return event(kind="start", lost_context=field("source") in ("compact", "clear"))
            case "SubagentStart":
                return event(kind="subagent_start")
            case "UserPromptSubmit" if _is_a_persons(field("prompt")):
                return event(kind="prompt", text=field("prompt"))
            case "PreToolUse" if action := _action(tool, tool_input):
                # Its context reaches the model with the tool's result, so one recall serves for both.
                return event(kind="tool", actions=[action])
            case "PostToolUseFailure" if tool in _SHELLS and not _was_interrupted(sent):
                output = _EXIT_CODE.sub("", field("error"), count=1)
                failure = Action("failure", command, output=output)
                return event(kind="tool", actions=[failure], step=Ran(command, output, failed=True))
            case "PostToolUse" if tool in _SHELLS and not tool_input.get("run_in_background"):
                response = object_at(sent, "tool_response")
                output = text_at(response, "stdout") + text_at(response, "stderr")
                return event(kind="tool", step=Ran(command, output, failed=False))
            case "PostToolUse" if tool in ("", *_EDITING_TOOLS):
                # The settings of 0.1.0 send the path alone.
                path = absolute(field("file_path") or text_at(tool_input, "file_path"))
                is_a_note = path.suffix == ".md" and path.parent.name == "memory" and path.is_relative_to(_projects())
                return event(kind="tool", step=Edited(), memory_file=path if is_a_note else None)
            case "Stop":
                return event(kind="turn_end", text=field("last_assistant_message"))
        return None

    def reply(self, event: Event | None, answer: Answer) -> Json:
        reply: Json = {}
        if event and answer.context:
            # Never "allow": that would run a command which the user has not allowed.
            denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.context}
            said = denial if answer.holds else {"additionalContext": answer.context}
            reply["hookSpecificOutput"] = {"hookEventName": event.name} | said
        # At exit 0 the user sees this, and not stderr.
        put(reply, "systemMessage", answer.notice)
        return reply

    def settings(self, launch: Launch) -> tuple[Json, str]:
        settings = {"hooks": _hooks(launch), "permissions": {"allow": _permissions(launch)}}
        command = shlex.join(["claude", *_add_server(launch)])
        return settings, f"Merge that into Claude Code's settings.json, and run:\n  {command}"

    def install(self, launch: Launch) -> Path:
        return _apply(launch)

    def uninstall(self) -> Path:
        return _apply(None)

    def loaded_files(self, root: Path) -> list[str]:
        rules = root / "CLAUDE.md"
        imported = _IMPORTED_FILE.findall(rules.read_text("utf-8", "replace")) if rules.is_file() else []
        return [*_LOADED_FILES, *(f"**/{globs.literal(name)}" for name in imported if ".." not in name)]

    def memory_folders(self) -> list[Path]:
        return sorted(_projects().glob("*/memory"))

    def memory_folder_for(self, folder: Path) -> Path | None:
        return _projects() / _slug(str(folder)) / "memory"

    def folder_remembered_in(self, memory_folder: Path) -> Path | None:
        slug = memory_folder.parent.name
        if not memory_folder.match("projects/*/memory") or not (start := _SLUG_START.match(slug)):
            return None
        return _folder_named(slug[start.end() :], within=Path(f"{start[1]}:/" if start[1] else "/"))


class ClaudeCodeTranscripts(Transcripts):
    def of_folders(self, is_wanted: Callable[[Path], bool]) -> list[Path]:
        return [path for path in sorted(_projects().glob("*/*.jsonl")) if self.began_in(path, is_wanted)]

    def claims(self, path: Path) -> bool:
        return any("sessionId" in record and ("parentUuid" in record or "message" in record) for record in head(path))

    def working_folder(self, path: Path) -> Path | None:
        folders = (text_at(record, "cwd") for record in head(path))
        return next((Path(folder) for folder in folders if folder), None)

    def steps(self, path: Path, skipped: Skipped) -> Iterator[Step]:
        calls = OpenCalls[str]()
        for record in records(path, skipped):
            match record:
                case {"type": "user", "message": {"content": str() | list() as content}}:
                    yield from _results(content, calls, time_of(record))
                    yield from _typed(record, content)
                case {"type": "assistant", "message": {"content": str() | list() as content}}:
                    yield from _calls(content, calls, time_of(record))
                case _ if text_at(record, "type") in ("", *_ROLES):
                    skipped.unknown += 1


def _is_a_persons(prompt: str) -> bool:
    """The program sends turns of its own in the user's role, as when a subagent has finished."""
    return not prompt.lstrip().startswith("<task-notification>") and bool(typed_by_a_person(prompt))


def _was_interrupted(sent: Mapping[str, Any]) -> bool:
    return sent.get("is_interrupt") in (True, "true")


def _action(tool: str, tool_input: Json) -> Action | None:
    field = partial(text_at, tool_input)
    path = field("file_path") or field("notebook_path")
    match tool:
        case _ if tool in _SHELLS:
            return Action("command", field("command"))
        case "Grep" | "Glob":
            return Action("search", field("pattern"))
        case "Read" if path:
            return Action("read", path=path)
        case _ if path and tool in _EDITING_TOOLS:
            edits = [tool_input, *tool_input.get("edits", [])]
            written = [text_at(edit, name) for edit in edits for name in ("content", "new_string", "new_source")]
            return Action("edit", "\n".join(filter(None, written)), path)
    return None


def _home() -> Path:
    return absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def _projects() -> Path:
    return _home() / "projects"


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def _folder_named(slug: str, within: Path) -> Path:
    """Walk a slug back, as far as its folders still exist. What is left is taken for one name."""
    try:
        children = sorted(child for child in within.iterdir() if child.is_dir()) if slug else []
    except OSError:  # A folder that we may not list is not the way.
        children = []
    steps = {child: f"-{_slug(child.name)}" for child in children}
    ways = [
        _folder_named(slug.removeprefix(step), child)
        for child, step in steps.items()
        if f"{slug}-".startswith(f"{step}-")
    ]
    return max(ways, key=Path.exists, default=within / slug[1:])


def _hooks(launch: Launch) -> Json:
    # SessionStart fires before the MCP server is up, so it alone starts a process.
    cold_hook = {"type": "command", "command": launch.hook_command(ClaudeCode.name), "timeout": _TIMEOUT_S}
    return {
        "SessionStart": [{"hooks": [cold_hook]}],
        "SubagentStart": _warm_hook(),
        "UserPromptSubmit": _warm_hook("prompt"),
        "PreToolUse": _warm_hook("tool_name", "tool_input", tools=_WATCHED_TOOLS),
        "PostToolUse": _warm_hook("tool_name", "tool_input", "tool_response", tools=[*_SHELLS, *_EDITING_TOOLS]),
        "PostToolUseFailure": _warm_hook("tool_name", "tool_input", "error", "is_interrupt", tools=_SHELLS),
        "Stop": _warm_hook("last_assistant_message"),
    }


def _warm_hook(*fields: str, tools: Sequence[str] = ()) -> list[Json]:
    """One that the running MCP server answers."""
    sent = {name: f"${{{name}}}" for name in (*_COMMON_FIELDS, *fields)}
    handler = {"type": "mcp_tool", "server": SERVER, "tool": "hook", "timeout": _TIMEOUT_S, "input": sent}
    return [{"matcher": "|".join(tools), "hooks": [handler]} if tools else {"hooks": [handler]}]


def _permissions(launch: Launch) -> list[str]:
    return [_TOOL_PREFIX + tool for tool in launch.tools_at_hand]


def _add_server(launch: Launch) -> list[str]:
    return ["mcp", "add", "--scope", "user", SERVER, "--", *launch.server_command()]


def _apply(launch: Launch | None) -> Path:
    def edit(settings: Json) -> None:
        replace_hooks(settings, _hooks(launch) if launch else {})
        permissions = settings.get("permissions", {})
        allowed = permissions.get("allow", [])
        if launch:
            allowed = allowed + [rule for rule in _permissions(launch) if rule not in allowed]
        else:
            allowed = [rule for rule in allowed if not rule.startswith(_TOOL_PREFIX)]
        put(permissions, "allow", allowed)
        put(settings, "permissions", permissions)

    path = _home() / "settings.json"
    settings = edited(path, edit)
    # Through Claude Code's own command where there is one: a running Claude Code rewrites its list of servers.
    if claude := shutil.which("claude"):
        _register_through(claude, launch)
    else:
        _register_directly(launch)
    save(path, settings)
    return path


def _register_through(claude: str, launch: Launch | None) -> None:
    run = partial(subprocess.run, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    run([claude, "mcp", "remove", "--scope", "user", SERVER])
    if launch and (added := run([claude, *_add_server(launch)])).returncode:
        raise WorkFailed(f"`claude mcp add` failed: {(added.stderr or added.stdout).strip()}")


def _register_directly(launch: Launch | None) -> None:
    def edit(state: Json) -> None:
        servers = state.get("mcpServers", {})
        put(servers, SERVER, launch and launch.server_entry())
        put(state, "mcpServers", servers)

    path = absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"
    save(path, edited(path, edit))


def _parts(content: str | list[Any], kind: str) -> list[Json]:
    return [] if isinstance(content, str) else [part for part in content if text_at(part, "type") == kind]


def _typed(record: Json, content: str | list[Any]) -> Iterator[Step]:
    if any(record.get(mark) for mark in _NOT_TYPED) or _parts(content, "tool_result"):
        return
    texts = texts_in(content)
    if any(text.startswith("<bash-input>") for text in texts):
        yield Edited(time_of(record))  # The person ran a command, of which we learn no exit code.
    if typed := "\n".join(filter(None, map(typed_by_a_person, texts))):
        yield Typed(clipped(typed), time_of(record))


def _calls(content: str | list[Any], calls: OpenCalls[str], at: datetime | None) -> Iterator[Edited]:
    for call in _parts(content, "tool_use"):
        tool = text_at(call, "name")
        if tool in _SHELLS:
            calls.open(text_at(call, "id"), text_at(call, "input", "command"))
        elif tool in _EDITING_TOOLS:
            # At the call, since its result repeats the whole file and may be too long to read.
            yield Edited(at)


def _results(content: str | list[Any], calls: OpenCalls[str], at: datetime | None) -> Iterator[Ran]:
    for result in _parts(content, "tool_result"):
        command = calls.close(text_at(result, "tool_use_id"))
        output = "\n".join(texts_in(result.get("content")))
        if not command or _UNFINISHED.search(output):
            continue
        if not result.get("is_error"):
            yield Ran(command, clipped(output), failed=False, at=at)
        elif exit_code := _EXIT_CODE.match(output):  # An error without one is a refusal: nothing ran.
            yield Ran(command, clipped(output[exit_code.end() :]), failed=True, at=at)
