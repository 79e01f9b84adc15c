"""Claude Code: its hook events, its settings, and its memory folders."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from salience.agents.agent import Agent, Answer, Event, Json, text_at
from salience.agents.launch import SERVER, Launch
from salience.agents.settings_files import edited, put, replace_hooks, save
from salience.files import absolute
from salience_protocol.errors import BadParams, WorkFailed

_TIMEOUT_S = 10
_TOOL_PREFIX = f"mcp__{SERVER}__"
_SENT_FIELDS = "hook_event_name", "session_id", "cwd", "prompt", "last_assistant_message"
_WARM_HOOK = {
    "type": "mcp_tool",
    "server": SERVER,
    "tool": "hook",
    "timeout": _TIMEOUT_S,
    "input": {name: f"${{{name}}}" for name in _SENT_FIELDS} | {"file_path": "${tool_input.file_path}"},
}


class ClaudeCode(Agent):
    name, title = "claude-code", "Claude Code"
    max_tokens = 2500  # Never over its limit of 10,000 UTF-16 units.

    def read_event(self, sent: Mapping[str, Any]) -> Event | None:
        field = partial(text_at, sent)
        name = field("hook_event_name")
        event = partial(Event, name=name, folder=Path(field("cwd")), session_id=field("session_id") or None)
        match name:
            case "":
                raise BadParams("hook_event_name: is required")
            case "SessionStart":
                return event(kind="start", lost_context=field("source") in ("compact", "clear"))
            case "UserPromptSubmit":
                return event(kind="prompt", text=field("prompt"))
            case "Stop":
                return event(kind="turn_end", text=field("last_assistant_message"))
            case "PostToolUse":
                path = field("file_path") or field("tool_input", "file_path")
                if self.is_memory_file(absolute(path)):
                    return event(kind="note_written", text=path)
        return None

    def reply(self, event: Event | None, answer: Answer) -> Json:
        reply: Json = {}
        if event and answer.context:
            reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.context}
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
        "UserPromptSubmit": [{"hooks": [_WARM_HOOK]}],
        "Stop": [{"hooks": [_WARM_HOOK]}],
        "PostToolUse": [{"matcher": "Write|Edit", "hooks": [_WARM_HOOK]}],
    }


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
