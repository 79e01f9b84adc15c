"""Claude Code's hook events, answered from the method table."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from salience.files import absolute
from salience.projects import project_of
from salience.runtime.embedded import Embedded
from salience.search.query import QUERY_END_BYTES
from salience.text.words import ends
from salience.transfer.claude_memory import is_memory_file
from salience_protocol.errors import BadParams

PATIENCE_S = 8.0  # Claude Code waits ten seconds, and a cold start takes up to one.
_MAX_TOKENS = 2500  # Never over its limit of 10,000 UTF-16 units.

log = logging.getLogger(__name__)


def failure(error: object) -> dict[str, Any]:
    """At exit 0 the user sees `systemMessage`, and not stderr."""
    message = str(error) or "there was no answer in time"
    log.warning(message)
    return {"systemMessage": f"Salience: {message}"}


def answer(sidecar: Embedded, agent_id: str, event: Mapping[str, Any]) -> dict[str, Any]:
    """Through MCP every field is a string, and a missing one is empty."""

    def field(name: str, within: Any = event) -> str:
        return value if isinstance(within, Mapping) and isinstance(value := within.get(name), str) else ""

    def call(method: str, **params: Any) -> Any:
        return sidecar.call(method, agent_id=agent_id, **params)

    def inject(query: str | None) -> dict[str, Any]:
        block = call("recall", query=query, project=project, session_id=session_id, max_tokens=_MAX_TOKENS)["text"]
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": block}} if block else {}

    name, session_id = field("hook_event_name"), field("session_id") or None
    project = project_of(Path(field("cwd")))
    match name:
        case "":
            raise BadParams("hook_event_name: is required")
        case "SessionStart":
            if session_id and field("source") in ("compact", "clear"):
                call("reset_session", session_id=session_id)
            warnings = call("status")["warnings"]
            return inject(None) | (failure("; ".join(warnings)) if warnings else {})
        case "UserPromptSubmit" if field("prompt").strip():
            return inject(ends(field("prompt"), QUERY_END_BYTES))
        case "Stop" if session_id and field("last_assistant_message"):
            call(
                "observe_output",
                session_id=session_id,
                text=ends(field("last_assistant_message"), QUERY_END_BYTES),
            )
        case "PostToolUse":
            path = field("file_path") or field("file_path", event.get("tool_input"))
            if is_memory_file(absolute(path)):
                call("import_memories", path=path, project=project)
    return {}
