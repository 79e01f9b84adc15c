"""Labelled streams: JSON Lines of memories and asks, in time order."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec import Struct

from salience.files import read_text
from salience.importers.json_files import json_objects
from salience.rpc.params import convert
from salience_protocol.common import MAX_ITEMS
from salience_protocol.errors import BadParams
from salience_protocol.values import Instant, format_time


class Remember(Struct):
    id: str
    text: str
    at: Instant
    session: str | None = None
    entity: str | None = None
    tags: list[str] = []

    def as_memory(self) -> dict[str, Any]:
        own = {"id": self.id, "text": self.text, "entity": self.entity, "tags": self.tags}
        return own | {"created_at": format_time(self.at), "session_id": self.session}


class Forget(Struct):
    id: str


class Ask(Struct):
    """One with nothing `useful` should get nothing."""

    text: str
    at: Instant
    useful: list[str]
    session: str | None = None


Event = Remember | Forget | Ask
_KINDS: dict[str, type[Event]] = {"remember": Remember, "forget": Forget, "ask": Ask}


class Stream(Struct):
    name: str
    events: list[Event]

    @property
    def asks(self) -> list[Ask]:
        return [event for event in self.events if isinstance(event, Ask)]

    def steps(self) -> Iterator[Ask | tuple[str, dict[str, Any]]]:
        """Each ask, and between them the calls that change the store."""
        for _, same_kind in groupby(self.events, type):
            run = list(same_kind)
            for part in (run[start : start + MAX_ITEMS] for start in range(0, len(run), MAX_ITEMS)):
                if memories := [event.as_memory() for event in part if isinstance(event, Remember)]:
                    yield "remember", {"memories": memories}
                if ids := [event.id for event in part if isinstance(event, Forget)]:
                    yield "forget", {"ids": ids}
                yield from (event for event in part if isinstance(event, Ask))


def read_stream(path: Path) -> Stream:
    events: list[Event] = []
    for origin, row in json_objects(
        read_text(path), path.name, ["op", "id", "text", "at", "useful", "session", "entity", "tags"]
    ):
        try:
            if (kind := _KINDS.get(str(row.get("op")).strip().lower())) is None:
                raise BadParams(f"op: expected one of {', '.join(_KINDS)}")
            events.append(convert(row, kind))
        except BadParams as error:
            raise BadParams(f"{origin}: {error}") from None
    stream = Stream(path.stem, events)
    if not stream.asks:
        raise BadParams(f"{path.name} holds no ask, so there is nothing to measure")
    return stream
