"""Claude Code: its hook events, its settings, and its memory folders."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from salience.agents.agent import Agent, Answer, Event, Json, object_at, text_at
from salience.agents.launch import SERVER, Launch
from salience.agents.settings_files import edited, put, replace_hooks, save
from salience.files import absolute
from salience_protocol.errors import BadParams, WorkFailed
from salience_protocol.recall import Action

_TIMEOUT_S = 10
_TOOL_PREFIX = f"mcp__{SERVER}__"
_EDITING_TOOLS = "Write", "Edit", "MultiEdit", "NotebookEdit"
_WATCHED_TOOLS = "Bash", "Read", "Grep", "Glob", *_EDITING_TOOLS
_EXIT_CODE = re.compile(r"\AExit code \d+\s*")
_COMMON_FIELDS = "hook_event_name", "session_id", "cwd", "agent_id"
# How a turn starts that the program made, in the user's role.
_MADE_BY_THE_PROGRAM = re.compile(
    r"\s*<(task-notification|system-reminder|local-command-\w+|bash-std\w+|teammate-message)\b.*</\1>", re.DOTALL
)


class ClaudeCode(Agent):
    name, title = "claude-code", "Claude Code"
    max_tokens = 2500  # Never over its limit of 10,000 UTF-16 units.
    loaded_files = ["CLAUDE.md", "CLAUDE.local.md", "**/.claude/rules/", "**/memory/MEMORY.md"]

    def read_event(self, sent: Mapping[str, Any]) -> Event | None:
        field = partial(text_at, sent)
        name = field("hook_event_name")
        session_id = "/".join(filter(None, [field("session_id"), field("agent_id")]))
        event = partial(Event, name=name, folder=Path(field("cwd")), session_id=session_id or None)
        tool_input = object_at(sent, "tool_input")
        match name:
            case "":
                raise BadParams("hook_event_name: is required")
            case "SessionStart":
                return event(kind="start", lost_context=field("source") in ("compact", "clear"))
            case "SubagentStart":
                return event(kind="subagent_start")
            case "UserPromptSubmit" if not _is_made_by_the_program(field("prompt")):
                return event(kind="prompt", text=field("prompt"))
            case "PreToolUse":
                # Its context reaches the model with the tool's result, so one recall serves for both.
                return event(kind="action", action=_action(field("tool_name"), tool_input))
            case "PostToolUseFailure" if field("tool_name") == "Bash" and not _was_interrupted(sent):
                output = _EXIT_CODE.sub("", field("error"))
                return event(kind="action", action=Action("failure", text_at(tool_input, "command"), output=output))
            case "PostToolUse" if field("tool_name") in ("", *_EDITING_TOOLS):
                # The settings of 0.1.0 send the path alone.
                path = field("file_path") or text_at(tool_input, "file_path")
                if self.is_memory_file(absolute(path)):
                    return event(kind="note_written", text=path)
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

    def memory_folders(self) -> list[Path]:
        return sorted(_home().glob("projects/*/memory"))

    def is_memory_file(self, path: Path) -> bool:
        return path.match("projects/*/memory/*.md")

    def folder_remembered_in(self, memory_folder: Path) -> Path | None:
        return _folder_named(memory_folder.parent.name, within=Path("/"))


def _is_made_by_the_program(prompt: str) -> bool:
    made = _MADE_BY_THE_PROGRAM.match(prompt)
    return made is not None and (made[1] == "task-notification" or not prompt[made.end() :].strip())


def _was_interrupted(sent: Mapping[str, Any]) -> bool:
    return sent.get("is_interrupt") in (True, "true")


def _action(tool: str, tool_input: Json) -> Action | None:
    field = partial(text_at, tool_input)
    path = field("file_path") or field("notebook_path")
    match tool:
        case "Bash":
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


def _folder_named(slug: str, within: Path) -> Path | None:
    """Claude Code names a folder by its path, with a dash for all but letters and digits. Walk that back."""
    if not slug:
        return within
    try:
        children = sorted(child for child in within.iterdir() if child.is_dir())
    except OSError:  # A folder that we may not list is not the way.
        return None
    for child in children:
        step = "-" + re.sub(r"[^A-Za-z0-9]", "-", child.name)
        if f"{slug}-".startswith(f"{step}-") and (found := _folder_named(slug.removeprefix(step), child)):
            return found
    return None


def _hooks(launch: Launch) -> Json:
    # SessionStart fires before the MCP server is up, so it alone starts a process.
    cold_hook = {"type": "command", "command": launch.hook_command(), "timeout": _TIMEOUT_S}
    return {
        "SessionStart": [{"hooks": [cold_hook]}],
        "SubagentStart": _warm_hook(),
        "UserPromptSubmit": _warm_hook("prompt"),
        "PreToolUse": _warm_hook("tool_name", "tool_input", tools=_WATCHED_TOOLS),
        "PostToolUse": _warm_hook("tool_name", "tool_input", tools=_EDITING_TOOLS),
        "PostToolUseFailure": _warm_hook("tool_name", "tool_input", "error", "is_interrupt", tools=["Bash"]),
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
