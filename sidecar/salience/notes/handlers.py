"""The methods that store, list and forget memories."""

from salience.engine import Engine
from salience.notes import sql, writing
from salience.notes.catalogue import NOTES
from salience.rpc.jobs import Job
from salience.search.indexes import Indexes, await_model, embed_for
from salience_protocol.anticipation import CausalChain, CausalChainParams
from salience_protocol.common import Params
from salience_protocol.errors import BadParams
from salience_protocol.memories import (
    Export,
    ForgetParams,
    ForgetResult,
    ListMemoriesParams,
    MemoryPage,
    Projects,
    RememberParams,
    RememberResult,
)
from salience_protocol.scorer import EmbedderStatus, EmbedParams, EmbedResult


def _describe(number: int, field: str) -> str:
    return f"memories[{number}].{field}"


def remember(engine: Engine, params: RememberParams) -> RememberResult:
    """Store facts worth keeping for later sessions: decisions, preferences, pitfalls. All or nothing."""
    writing.check(params.memories, _describe)
    with engine.store.read() as db:
        stored = [writing.stored_as(db, params.agent_id, memory) for memory in params.memories]
    changed = (new.text for new, old in zip(params.memories, stored, strict=True) if not old or old.text != new.text)
    texts = list(dict.fromkeys(changed))
    # Before the lock is taken: other processes should not wait for the model.
    model = engine.embedder.model() if texts else None
    embedded = dict(zip(texts, embed_for(NOTES, model, texts), strict=True)) if model else {}
    with engine.store.write():
        ids = writing.write(engine, params.agent_id, params.memories, embedded, now=params.now, describe=_describe)
    return RememberResult(ids)


def forget(engine: Engine, params: ForgetParams) -> ForgetResult:
    """Delete memories for good, with their index entries and every link to them."""
    with engine.store.write() as db:
        keys = sql.keys_by_id(db, params.agent_id, params.ids).values()
        sql.delete(db, keys)
    if keys:
        engine.store.empty_log()
    return ForgetResult(len(keys))


def list_memories(engine: Engine, params: ListMemoriesParams) -> MemoryPage:
    """List memories, newest first, superseded and simulated ones included."""
    with engine.store.read() as db:
        total, keys = sql.page(db, params)
        return MemoryPage(total, sql.full_memories(db, keys))


def export_memories(engine: Engine, params: Params) -> Export:
    """Give every memory of every agent, in the order of writing, with all its fields and links."""
    with engine.store.read() as db:
        return Export(sql.full_memories(db, sql.all_keys(db), with_agent=True))


def list_projects(engine: Engine, params: Params) -> Projects:
    """List the projects that have memories or learned weights."""
    return Projects(sql.projects(engine.store.db, params.agent_id))


def causal_chain(engine: Engine, params: CausalChainParams) -> CausalChain:
    """List the memories along `caused_by`, from the root to this one."""
    with engine.store.read() as db:
        if (row := sql.note_by_id(db, params.agent_id, params.id)) is None:
            raise BadParams(f"id: there is no memory {params.id!r}; list_memories gives the ids")
        return CausalChain(sql.full_memories(db, sql.causes(db, row.key)[::-1]))


def embed(engine: Engine, params: EmbedParams) -> EmbedResult:
    """Give a unit vector for each text, from the built-in embedder."""
    embeddings = engine.embedder.require().embed(params.texts)
    return EmbedResult(engine.embedder.label(), [embedding.vector.tolist() for embedding in embeddings])


def embed_missing(engine: Engine, params: Params) -> Job[EmbedderStatus]:
    """Load the model, downloading it if need be, and embed every memory that lacks a vector from it."""
    if not (yield from await_model(engine)):
        engine.embedder.require()
    for agent_id in sql.agents(engine.store.db):
        yield from engine.part(Indexes).fill(NOTES, agent_id)
    return engine.embedder.status()
