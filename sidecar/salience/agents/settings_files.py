"""Editing an agent's JSON settings, and leaving the user's own as they are."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from salience.agents.fields import Json
from salience.agents.launch import SERVER
from salience.files import read_text, replacing
from salience_protocol.errors import BadParams

_OUR_COMMAND = re.compile(r"(^|[/ ])salience'? hook( |$)")


def edited(path: Path, edit: Callable[[Json], None]) -> Json:
    """What the file would hold. Nothing is written, so that a caller can refuse several files together."""
    try:
        written = read_text(path).strip() if path.exists() else ""
        content: Json = orjson.loads(written or "{}")
        edit(content)
    except (orjson.JSONDecodeError, AttributeError, TypeError) as error:
        raise BadParams(f"{path} is not as its agent writes it ({error}); mend it, and try again") from None
    return content


def save(path: Path, content: Json) -> None:
    if content or path.exists():
        # Resolved, so that a link into the user's dotfiles stays a link.
        with replacing(path.resolve()) as draft:
            draft.write_bytes(orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
            if path.exists():
                shutil.copymode(path, draft)


def put(settings: Json, key: str, value: Any) -> None:
    """An empty value leaves no key behind."""
    if value:
        settings[key] = value
    else:
        settings.pop(key, None)


def replace_hooks(settings: Json, ours: Json) -> None:
    """In the common nesting: `hooks`, an event, a group, its `hooks`."""
    hooks = settings.get("hooks", {})
    for event, groups in list(hooks.items()):
        if (kept := _without_ours(groups)) != groups:
            put(hooks, event, kept)
    for event, groups in ours.items():
        hooks.setdefault(event, []).extend(groups)
    put(settings, "hooks", hooks)


def _without_ours(groups: list[Json]) -> list[Json]:
    kept = []
    for group in groups:
        handlers = group.get("hooks", [])
        theirs = [handler for handler in handlers if not _is_ours(handler)]
        if theirs == handlers:
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
    return kept


def _is_ours(handler: Json) -> bool:
    if handler.get("type") == "mcp_tool":
        return (handler.get("server"), handler.get("tool")) == (SERVER, "hook")
    return _OUR_COMMAND.search(handler.get("command", "")) is not None
