"""What an agent's event leads to, whichever agent it is."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from salience.agents.agent import Agent, Answer, Event, Json
from salience.projects import project_of
from salience.runtime.embedded import Embedded
from salience.search.query import QUERY_END_BYTES
from salience.text.words import ends

PATIENCE_S = 8.0  # Agents are told to wait ten seconds, and a cold start takes up to one.

log = logging.getLogger(__name__)


def answer(sidecar: Embedded, agent_id: str, agent: Agent, sent: Mapping[str, Any]) -> Json:
    event = agent.read_event(sent)
    return agent.reply(event, _answer(sidecar, agent_id, agent, event) if event else Answer())


def failure(agent: Agent, error: object) -> Json:
    """A failure in us is told to the user, and stops nothing."""
    return agent.reply(None, Answer(notice=_noticed(str(error) or "there was no answer in time")))


def _noticed(message: str) -> str:
    log.warning(message)
    return f"Salience: {message}"


def _answer(sidecar: Embedded, agent_id: str, agent: Agent, event: Event) -> Answer:
    project, text = project_of(event.folder), ends(event.text, QUERY_END_BYTES)
    call = partial(sidecar.call, agent_id=agent_id)
    recall = partial(call, "recall", project=project, session_id=event.session_id, max_tokens=agent.max_tokens)
    match event.kind:
        case "start":
            if event.session_id and event.lost_context:
                call("reset_session", session_id=event.session_id)
            warnings = call("status")["warnings"]
            return Answer(context=recall()["text"], notice=_noticed("; ".join(warnings)) if warnings else "")
        case "prompt" if text.strip():
            return Answer(context=recall(query=text)["text"])
        case "turn_end" if event.session_id and text:
            call("observe_output", session_id=event.session_id, text=text)
        case "note_written":
            call("import_memories", path=event.text, project=project)
    return Answer()
