"""The settings that each host needs, and applying Claude Code's."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from salience.files import absolute, read_text, replacing
from salience_protocol.errors import BadParams, WorkFailed

SERVER = "salience"
_PERMISSIONS = [f"mcp__{SERVER}__{tool}" for tool in ("remember", "recall", "feedback")]
_WARM_HOOK = {
    "type": "mcp_tool",
    "server": SERVER,
    "tool": "hook",
    "timeout": 10,
    "input": {
        **{
            name: f"${{{name}}}"
            for name in ("hook_event_name", "session_id", "cwd", "prompt", "last_assistant_message")
        },
        "file_path": "${tool_input.file_path}",
    },
}


def executable() -> list[str]:
    """An absolute command, since a host's PATH is not the user's."""
    script = Path(sys.executable).with_name("salience")
    launched = Path(sys.argv[0]).absolute()
    found = next((path for path in (launched, script) if path.name == "salience" and path.is_file()), None)
    return [str(found)] if found else [sys.executable, "-m", "salience"]


def mcp_server(flags: list[str]) -> dict[str, Any]:
    command, *args = executable()
    return {"type": "stdio", "command": command, "args": [*args, "mcp", *flags]}


def claude_settings(flags: list[str]) -> dict[str, Any]:
    # SessionStart fires before the MCP server is up, so it alone starts a process.
    cold_hook = {"type": "command", "command": shlex.join([*executable(), "hook", *flags]), "timeout": 10}
    hooks = {
        "SessionStart": [{"hooks": [cold_hook]}],
        "UserPromptSubmit": [{"hooks": [_WARM_HOOK]}],
        "Stop": [{"hooks": [_WARM_HOOK]}],
        "PostToolUse": [{"matcher": "Write|Edit", "hooks": [_WARM_HOOK]}],
    }
    return {"hooks": hooks, "permissions": {"allow": _PERMISSIONS}}


def signet_settings(environment: dict[str, str]) -> str:
    lines = [
        "# Merge into Signet's agent.yaml. Without configVersion, it turns trainingTelemetry off again.",
        *(
            f"# Signet passes no flags of ours: start it with {name}={shlex.quote(v)}"
            for name, v in environment.items()
        ),
        "configVersion: 2",
        "memory:",
        "  pipelineV2:",
        "    predictor:",
        "      enabled: true",
        f"      binaryPath: {orjson.dumps(executable()[0]).decode()}",
        "    predictorPipeline:",
        "      trainingTelemetry: true",
    ]
    return "\n".join(lines)


def claude_folder() -> Path:
    return absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def apply_to_claude(flags: list[str] | None) -> Path:
    """Put our settings in, in place of any earlier ones; with None, only take them out. Returns the file."""
    path = claude_folder() / "settings.json"
    wanted = None if flags is None else claude_settings(flags)
    settings = _edited(path, lambda settings: _merge(settings, wanted))
    _register(None if flags is None else mcp_server(flags))
    _save(path, settings)
    return path


def _merge(settings: dict[str, Any], wanted: dict[str, Any] | None) -> None:
    hooks, permissions = settings.setdefault("hooks", {}), settings.setdefault("permissions", {})
    for event, groups in list(hooks.items()):
        for group in [group for group in groups if any(map(_is_ours, group.get("hooks", [])))]:
            group["hooks"] = [handler for handler in group["hooks"] if not _is_ours(handler)]
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del hooks[event]
    permissions["allow"] = [rule for rule in permissions.get("allow", []) if rule not in _PERMISSIONS]
    if wanted:
        permissions["allow"] += _PERMISSIONS
        for event, groups in wanted["hooks"].items():
            hooks.setdefault(event, []).extend(groups)
    _drop_if_empty(permissions, "allow")
    _drop_if_empty(settings, "hooks", "permissions")


def _is_ours(handler: dict[str, Any]) -> bool:
    if handler.get("type") == "mcp_tool":
        return (handler.get("server"), handler.get("tool")) == (SERVER, "hook")
    return re.search(r"(^|[/ ])salience'? hook( |$)", handler.get("command", "")) is not None


def _register(server: dict[str, Any] | None) -> None:
    """Through Claude Code's own command where there is one: a running Claude Code rewrites that file."""
    if claude := shutil.which("claude"):
        subprocess.run(
            [claude, "mcp", "remove", "--scope", "user", SERVER],
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        if server:
            words = [
                claude,
                "mcp",
                "add",
                "--scope",
                "user",
                SERVER,
                "--",
                server["command"],
                *server["args"],
            ]
            added = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            if added.returncode:
                raise WorkFailed(f"`claude mcp add` failed: {(added.stderr or added.stdout).strip()}")
        return

    def edit(state: dict[str, Any]) -> None:
        state.setdefault("mcpServers", {}).pop(SERVER, None)
        state["mcpServers"].update({SERVER: server} if server else {})
        _drop_if_empty(state, "mcpServers")

    path = absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"
    _save(path, _edited(path, edit))


def _drop_if_empty(mapping: dict[str, Any], *keys: str) -> None:
    for key in keys:
        if not mapping[key]:
            del mapping[key]


def _edited(path: Path, edit: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    try:
        content: dict[str, Any] = orjson.loads((read_text(path).strip() if path.exists() else "") or "{}")
        edit(content)
    except (orjson.JSONDecodeError, AttributeError, TypeError) as error:
        raise BadParams(f"{path} is not as Claude Code writes it ({error}); mend it, and try again") from None
    return content


def _save(path: Path, content: dict[str, Any]) -> None:
    if content or path.exists():
        # Resolved, so that a link into the user's dotfiles stays a link.
        with replacing(path.resolve()) as draft:
            draft.write_bytes(orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
            if path.exists():
                shutil.copymode(path, draft)
