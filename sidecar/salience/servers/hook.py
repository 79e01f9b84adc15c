"""What an agent's event leads to, whichever agent it is."""

import logging
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from salience.agents.agent import Agent, Answer, Event, Json
from salience.projects import project_of, root_of
from salience.runtime.embedded import Embedded
from salience.search.query import QUERY_END_BYTES
from salience.text.words import ends
from salience.threads import in_background
from salience_protocol.common import MAX_TEXT_BYTES
from salience_protocol.recall import Action

PATIENCE_S = 8.0  # Agents are told to wait ten seconds, and a cold start takes up to one.
_HELD = "Salience held this once, so that you read this note first. If the action is still right, repeat it.\n"
_HELD_TOKENS = 30

log = logging.getLogger(__name__)


def in_time(agent: Agent, work: Callable[[], Json]) -> Json:
    """Whatever goes wrong, the user's prompt or the agent's tool must go through."""
    try:
        return in_background(work).result(PATIENCE_S)
    except Exception as error:
        return failure(agent, error)


def failure(agent: Agent, error: object) -> Json:
    return agent.reply(None, Answer(notice=_noticed(str(error) or "there was no answer in time")))


def answer(sidecar: Embedded, agent_id: str, agent: Agent, sent: Mapping[str, Any]) -> Json:
    event = agent.read_event(sent)
    return agent.reply(event, _Hook(sidecar, agent_id, agent, event).answer() if event else Answer())


def _noticed(message: str) -> str:
    log.warning(message)
    return f"Salience: {message}"


class _Hook:
    def __init__(self, sidecar: Embedded, agent_id: str, agent: Agent, event: Event) -> None:
        self._call = partial(sidecar.call, agent_id=agent_id)
        self._agent, self._event = agent, event
        self._project = project_of(event.folder)
        self._given_up_at = time.monotonic() + PATIENCE_S

    def answer(self) -> Answer:
        event, text = self._event, ends(self._event.text, QUERY_END_BYTES)
        match event.kind:
            case "start":
                return self._start()
            case "subagent_start":
                return self._deliver("start_session", subagent=True, loaded_files=self._agent.loaded_files)
            case "prompt" if text.strip():
                return self._deliver("recall", query=text, documents=True)
            case "action" if event.action:
                return self._deliver("recall", action=msgspec.to_builtins(self._as_sent(event.action)))
            case "turn_end" if event.session_id and text:
                self._call("observe_output", session_id=event.session_id, text=text)
            case "note_written":
                self._call("import_memories", path=event.text, project=self._project)
        return Answer()

    def _start(self) -> Answer:
        if self._event.session_id and self._event.lost_context:
            self._call("reset_session", session_id=self._event.session_id)
        warnings = self._call("status")["warnings"]
        opening = self._deliver("start_session", loaded_files=self._agent.loaded_files)
        return replace(opening, notice=_noticed("; ".join(warnings))) if warnings else opening

    def _deliver(self, method: str, **params: Any) -> Answer:
        max_tokens = self._agent.max_tokens - (_HELD_TOKENS if "action" in params else 0)
        session_id = self._event.session_id
        result = self._call(method, project=self._project, session_id=session_id, max_tokens=max_tokens, **params)
        if time.monotonic() > self._given_up_at:
            # Nobody reads a late reply, so it must start no cooldown, and use up no hold.
            self._call("forget", ids=[result["recall_id"]])
        if not result["hold"]:
            return Answer(context=result["text"])
        too_long = ", ".join(item["id"] for item in result["dropped"])
        return Answer(context=_HELD + (result["text"] or f"It is too long to show here: {too_long}"), holds=True)

    def _as_sent(self, action: Action) -> Action:
        """With its path from the checkout's root, and its texts within the protocol's limit."""
        if action.path is not None:
            action = replace(action, path=_from_the_root(self._event.folder, action.path))
        end_bytes = MAX_TEXT_BYTES // 4
        texts = {"text": action.text, "output": action.output}
        return replace(action, **{name: text and ends(text, end_bytes) for name, text in texts.items()})


def _from_the_root(folder: Path, written: str) -> str:
    """A file outside keeps its whole path."""
    path = folder / written
    path = path.parent.resolve() / path.name  # A file that is a link goes by its own name.
    root = root_of(folder) or folder.resolve()
    # A worktree may lie anywhere, within its repository too.
    if (own_root := root_of(path.parent)) and project_of(own_root) == project_of(root):
        root = own_root
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
