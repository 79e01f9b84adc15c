"""`assemble_context`: core, signals, memories, skills and chunks in one block and one budget."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct

from salience.engine import Engine
from salience.knowledge import block as chunk_block
from salience.knowledge import profiles, sql
from salience.knowledge.search import find
from salience.recall import block as memory_block
from salience.recall.entry import Choice
from salience.recall.journal import Journal
from salience.recall.selection import BUDGET, select
from salience.settings import Profile
from salience.text.markup import element
from salience_protocol.common import count_tokens
from salience_protocol.errors import BadParams
from salience_protocol.knowledge import AssembleContextParams, AssembledContext, Kind, Section
from salience_protocol.recall import RecallParams


class _Item(Struct, eq=False):
    kind: Kind
    name: str
    text: str
    choice: Choice | None = None

    def section(self) -> Section:
        return Section(self.kind, self.name, count_tokens(self.text))


def _wrapped(kind: Kind, name: str, text: str) -> _Item:
    return _Item(kind, name, element(f"salience-{kind}", f"\n{text.strip()}\n", name=name))


def _memory(choice: Choice) -> _Item:
    return _Item("memory", choice.row.id, memory_block.line(choice.row), choice)


def assemble_context(engine: Engine, params: AssembleContextParams) -> AssembledContext:
    """Put everything that a prompt needs into one block, dropping whole items until it fits."""
    agent_id = params.agent_id
    limits = profiles.resolve(engine.settings, params.provider, Profile())
    entry = select(
        engine,
        RecallParams(
            agent_id=agent_id,
            now=params.now,
            query=params.query,
            project=params.project,
            session_id=params.session_id,
        ),
    )
    found = find(engine, agent_id, params.query, params.domains, limits, with_core=False)
    items = [
        *(
            _wrapped("core", name, "\n\n".join(texts))
            for name, texts in sql.core_texts(engine.store.db, agent_id).items()
        ),
        *([_wrapped("signals", "signals", params.signals)] if params.signals.strip() else []),
        *map(_memory, entry.shown),
        *(_wrapped("skill", skill.name, skill.text) for skill in params.skills),
        *(
            _Item("hub" if c.layer == "hub" else "local", c.source, chunk_block.entry(c, limits.markup))
            for c in found.chunks
        ),
    ]
    overflowed = [_memory(choice) for choice in entry.choices if choice.reason == BUDGET]

    def of_kind(kind: Kind) -> list[_Item]:
        return [item for item in items if item.kind == kind]

    expendable = [*of_kind("hub")[::-1], *of_kind("local")[::-1], *of_kind("skill"), *of_kind("memory")[::-1]]

    def without(count: int) -> list[_Item]:
        dropped = set(expendable[:count])
        return [item for item in items if item not in dropped]

    def tokens_without(count: int) -> int:
        return count_tokens(_render(without(count), memory_block.ANY_RECALL_ID, limits.markup))

    count = bisect_left(range(len(expendable) + 1), True, key=lambda n: tokens_without(n) <= params.max_tokens)
    if count > len(expendable):
        raise BadParams(f"max_tokens: the core and the signals are never dropped, and need {tokens_without(count)}")
    for item in expendable[:count]:
        if item.choice:
            item.choice.reason = BUDGET
    recall_id = engine.part(Journal).add(entry)
    text = _render(kept := without(count), recall_id, limits.markup)
    dropped = [item.section() for item in expendable[:count] + overflowed]
    return AssembledContext(
        text, count_tokens(text), [item.section() for item in kept], dropped, recall_id, found.warnings
    )


def _render(items: Sequence[_Item], recall_id: str, markup: str) -> str:
    def texts(*kinds: Kind) -> list[str]:
        return [item.text for item in items if item.kind in kinds]

    parts = [
        *texts("core", "signals"),
        memory_block.render(recall_id, texts("memory")),
        *texts("skill"),
        chunk_block.render(texts("local", "hub"), markup),
    ]
    return "\n".join(filter(None, parts))
